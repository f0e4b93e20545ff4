// What a key is, and how one alone gets into linear memory.

import { isBytes, wrongType } from "../arguments.js";
import { ENDS, JOINED_STARTS, KEY_BYTES, TEXT } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";

export const MAX_KEY_BYTES = 0x1000000;

// Up to this length a loop beats the fixed cost of `encodeInto`.
const LOOPED_UNITS = 20;

/**
 * Takes a batch that lies in the workspace: key `i` runs from the `i`th word at the address `starts` to the `i`th at
 * ENDS, as offsets from TEXT. It must not run user code before it is done with the workspace.
 */
export type Sink = (count: number, starts: number) => void;

export const encoder: InstanceType<typeof TextEncoder> = /* @__PURE__ */ new TextEncoder();

function nameAt(position?: number): string {
  return position === undefined ? "The key" : `The key at index ${position}`;
}

export function textOrBytes(key: unknown, position?: number): string | Uint8Array {
  if (typeof key === "string" || isBytes(key)) return key;
  if (typeof key === "bigint" || Number.isSafeInteger(key)) return `${key}`;
  const error = wrongType(nameAt(position), "a string, a Uint8Array, a safe integer or a bigint", key);
  throw typeof key === "number" ? new RangeError(error.message) : error;
}

/** Writes a key into a view of KEY and returns its length, or -1 if it may not fit. */
export function writeShortKey(key: string | Uint8Array, target: Uint8Array): number {
  const length = key.length;
  if (length > KEY_BYTES / 3) return -1;
  if (typeof key !== "string") {
    target.set(key);
    return length;
  }
  if (length <= LOOPED_UNITS) {
    let seen = 0;
    for (let at = 0; at < length; at++) {
      const unit = key.charCodeAt(at);
      seen |= unit;
      target[at] = unit;
    }
    if (seen < 128) return length;
  }
  return encoder.encodeInto(key, target).written;
}

/** Stages a key of any length as a batch of its own. */
export function stageAlone(key: string | Uint8Array, sink: Sink, position?: number): void {
  const bytes = typeof key === "string" && key.length <= MAX_KEY_BYTES ? encoder.encode(key) : key;
  if (bytes.length > MAX_KEY_BYTES) throw new RangeError(`${nameAt(position)} is over the limit of 16 MiB`);
  const space = workspace();
  space.reserve(TEXT + bytes.length + 16);
  space.bytes.set(bytes as Uint8Array, TEXT);
  space.words[ENDS / 4] = bytes.length;
  sink(1, JOINED_STARTS);
}
