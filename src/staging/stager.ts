// Gathers keys of any type into batches. Strings are joined and encoded at once, since each crossing into the
// engine's native code costs as much as the rest of the work on several keys.

import { BATCH, CHUNK_BYTES, ENDS, JOINED_STARTS, STARTS, TEXT, WORK } from "../kernel/addresses.js";
import { setPending, type Workspace, workspace } from "../kernel/workspace.js";
import { encoder, type Sink, stageAlone, textOrBytes } from "./key.js";

/** As many UTF-16 units as always fit in TEXT. */
export const BATCH_UNITS = 0x15000;

/** Stages `count` joined strings, whose ends in UTF-16 units are at ENDS. Returns their bytes. */
export function stageJoined(space: Workspace, text: string, count: number, sink: Sink): number {
  const { written } = encoder.encodeInto(text, space.text);
  if (written !== text.length) {
    const ends = space.words.slice(ENDS / 4, ENDS / 4 + count);
    if (!space.kernel.unitsToBytes(TEXT, written, ENDS, count)) {
      // One key's lone high surrogate has fused with the next one's low surrogate.
      for (let key = 0; key < count; key++) stageAlone(text.slice(ends[key - 1] ?? 0, ends[key]), sink);
      return written;
    }
  }
  sink(count, JOINED_STARTS);
  return written;
}

/** Stages `count` safe integers that lie at WORK as doubles. */
export function stageIntegers(space: Workspace, count: number, sink: Sink): void {
  space.kernel.writeDecimals(WORK, count, TEXT, STARTS, ENDS);
  sink(count, STARTS);
}

/** Takes keys one at a time, with user code running in between. Always end with `flush`, also after an error. */
export class Stager {
  private readonly space = workspace();
  /** The type of all the keys that wait. */
  private type = "";
  private count = 0;
  private length = 0;
  private text = "";
  private failure?: { error: unknown };

  constructor(private readonly sink: Sink) {}

  /** `position` is only for error messages. */
  push(key: unknown, position: number): void {
    if (typeof key === "string" && key.length <= BATCH_UNITS) {
      this.append("string", key.length, BATCH_UNITS);
      this.text += key;
    } else if (Number.isSafeInteger(key) && (this.type !== "string" || this.count === 0)) {
      this.append("integer", 0, 0);
      this.space.doubles[WORK / 8 + this.count - 1] = key as number;
    } else {
      const value = textOrBytes(key, position);
      if (value.length > BATCH_UNITS) {
        this.flush();
        stageAlone(value, this.sink, position);
      } else if (typeof value === "string") {
        this.push(value, position);
      } else {
        // Copied at once, since the caller may reuse its buffer.
        this.append("bytes", value.length, CHUNK_BYTES);
        this.space.text.set(value, this.length - value.length);
      }
    }
  }

  /** Hands the keys that wait to the sink. */
  flush(): void {
    if (this.failure) throw this.failure.error;
    const { space, count, text, sink } = this;
    if (count === 0) return;
    this.count = this.length = 0;
    this.text = "";
    setPending(undefined);
    if (this.type === "string") stageJoined(space, text, count, sink);
    else if (this.type === "integer") stageIntegers(space, count, sink);
    else sink(count, JOINED_STARTS);
  }

  private append(type: string, length: number, maxLength: number): void {
    if (this.count === 0 || this.count === BATCH || this.type !== type || this.length + length > maxLength) {
      this.begin(type);
    }
    this.length += length;
    this.space.words[ENDS / 4 + this.count++] = this.length;
  }

  private begin(type: string): void {
    this.flush();
    workspace();
    this.type = type;
    setPending(() => {
      // The error belongs to the bulk call, and not to whichever call interrupted it.
      try {
        this.flush();
      } catch (error) {
        this.failure = { error };
      }
    });
  }
}
