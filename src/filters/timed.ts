// Stages a bulk call's keys for a filter with a clock. A call may outlast a generation, so `tick` runs between its
// keys, and never while the workspace is in use.

import type { Sink } from "../staging/key.js";
import { countKeys, isIterable, stageKeys } from "../staging/keys.js";
import { LineJoiner, stageLines } from "../staging/lines.js";
import { Stager } from "../staging/stager.js";
import type { Key, Keys } from "../types.js";

// About a millisecond of work on keys that are already in memory.
export const KEYS_PER_TICK = 0x2000;
const BYTES_PER_TICK = 0x40000;

function sliceOf(keys: Keys, first: number): Keys {
  if (isIterable(keys)) return (keys as Key[]).slice(first, first + KEYS_PER_TICK);
  return { bytes: keys.bytes, offsets: keys.offsets.subarray(first, first + KEYS_PER_TICK + 1) };
}

export function stageKeysTimed(keys: Keys, sink: Sink, tick: () => void): void {
  const count = countKeys(keys);
  if (count !== undefined) {
    for (let first = 0; first < count; first += KEYS_PER_TICK) {
      tick();
      stageKeys(count > KEYS_PER_TICK ? sliceOf(keys, first) : keys, sink, first);
    }
    return;
  }
  // An iterator may wait for any length of time before any key.
  const stager = new Stager(sink);
  let position = 0;
  try {
    for (const key of keys as Iterable<Key>) {
      tick();
      stager.push(key, position++);
    }
  } finally {
    stager.flush();
  }
}

export function stageLinesTimed(text: Uint8Array, sink: Sink, tick: () => void): void {
  const joiner = new LineJoiner((lines) => {
    tick();
    stageLines(lines, sink);
  });
  for (let at = 0; at < text.length; at += BYTES_PER_TICK) joiner.push(text.subarray(at, at + BYTES_PER_TICK));
  joiner.end();
}
