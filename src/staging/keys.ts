// Stages a whole collection of keys, by the quickest way for its type.

import { isBytes, tagOf, wrongType } from "../arguments.js";
import { BATCH, CHUNK_BYTES, ENDS, JOINED_STARTS, TEXT, WORK } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import type { Keys, PackedKeys } from "../types.js";
import { stageArray } from "./array.js";
import { type Sink, stageAlone } from "./key.js";
import { Stager, stageIntegers } from "./stager.js";

export function isIterable(value: unknown): value is Iterable<unknown> {
  return Symbol.iterator in Object(value);
}

/** Refuses what is iterable but far more likely one key, or a file's text. */
export function checkNotBare(keys: unknown): void {
  if (typeof keys === "string" || isBytes(keys)) {
    throw wrongType("keys", "a collection (use add or has for one key, and addLines for text)", keys);
  }
}

/** Checks that `keys` is a collection, and returns its size if that is known without running user code. */
export function countKeys(keys: Keys): number | undefined {
  checkNotBare(keys);
  if (isIterable(keys)) return Array.isArray(keys) || ArrayBuffer.isView(keys) ? (keys as []).length : undefined;
  if (!isBytes(keys?.bytes) || !/^(Ui|I)nt32Array$/.test(tagOf(keys.offsets))) {
    throw wrongType("keys", "an iterable, or { bytes: Uint8Array, offsets: Uint32Array | Int32Array }", keys);
  }
  return Math.max(0, keys.offsets.length - 1);
}

function stageIntegerArray(keys: Int32Array, sink: Sink): void {
  for (let at = 0; at < keys.length; at += BATCH) {
    const space = workspace();
    const batch = keys.subarray(at, at + BATCH);
    space.doubles.set(batch, WORK / 8);
    stageIntegers(space, batch.length, sink);
  }
}

function stagePacked({ bytes, offsets }: PackedKeys, sink: Sink, first: number): void {
  for (let at = 0; at < offsets.length - 1; ) {
    const { words, bytes: memory } = workspace();
    const limit = Math.min(BATCH, offsets.length - 1 - at);
    const base = offsets[at];
    let count = 0;
    for (let start = base; count < limit; count++) {
      const end = offsets[at + count + 1];
      if (start < 0 || end < start || end > bytes.length) {
        throw new RangeError(
          `The key at index ${first + at + count} runs from ${start} to ${end} of ${bytes.length} bytes`,
        );
      }
      if (end - base > CHUNK_BYTES) break;
      words[ENDS / 4 + count] = end - base;
      start = end;
    }
    if (count === 0) {
      stageAlone(bytes.subarray(base, offsets[at + 1]), sink, first + at++);
    } else {
      at += count;
      memory.set(bytes.subarray(base, offsets[at]), TEXT);
      sink(count, JOINED_STARTS);
    }
  }
}

/** Hands `keys` to `sink` in batches, in order. Error messages number the keys from `first`. */
export function stageKeys(keys: Keys, sink: Sink, first = 0): void {
  countKeys(keys);
  if (!isIterable(keys)) {
    stagePacked(keys, sink, first);
  } else if (ArrayBuffer.isView(keys) && /^(Ui|I)nt/.test(tagOf(keys))) {
    stageIntegerArray(keys as Int32Array, sink);
  } else {
    const stager = new Stager(sink);
    try {
      if (Array.isArray(keys)) stageArray(keys, sink, stager, first);
      else for (const key of keys) stager.push(key, first++);
    } finally {
      stager.flush();
    }
  }
}
