// Cuts a bulk call's keys into windows and hashes each, so that memory stays steady however many keys there are.

import { type Hashing, HashList } from "../staging/hashing.js";
import { countKeys, isIterable, stageKeys } from "../staging/keys.js";
import { Stager } from "../staging/stager.js";
import type { Keys } from "../types.js";

export const WINDOW_KEYS = 0x10000;

function sliceOf(keys: Keys, first: number, end: number): Keys {
  if (isIterable(keys)) return Array.isArray(keys) ? keys.slice(first, end) : (keys as Int32Array).subarray(first, end);
  return { bytes: keys.bytes, offsets: keys.offsets.subarray(first, end + 1) };
}

/** Later windows are read after the call has returned its promise, and the caller may have emptied its batch by then. */
function pinned<T>(items: T): T {
  if (Array.isArray(items)) return items.length < WINDOW_KEYS ? items : (items.slice() as T);
  return items instanceof Set && items.size >= WINDOW_KEYS ? ([...items] as T) : items;
}

/** The hashes of the keys, in order. Nothing waits in the workspace between two windows. */
export function* hashWindows(hashing: Hashing, given: Keys): Generator<BigUint64Array> {
  const keys = pinned(given);
  const count = countKeys(keys);
  if (count === undefined) {
    yield* hashItems(hashing, keys as Iterable<unknown>, (key) => key);
    return;
  }
  for (let first = 0; first < count; first += WINDOW_KEYS) {
    const list = new HashList(hashing, Math.min(WINDOW_KEYS, count - first));
    stageKeys(sliceOf(keys, first, first + WINDOW_KEYS), list.sink, first);
    yield list.hashes;
  }
}

/** As `hashWindows`. It calls `keyOf` once for each item, and reads no item ahead of its window. */
export function* hashItems<T>(
  hashing: Hashing,
  items: Iterable<T>,
  keyOf: (item: T) => unknown,
): Generator<BigUint64Array> {
  let list = new HashList(hashing);
  const stager = new Stager((count, starts) => list.sink(count, starts));
  let position = 0;
  try {
    for (const item of pinned(items)) {
      stager.push(keyOf(item), position++);
      if (position % WINDOW_KEYS > 0) continue;
      stager.flush();
      yield list.hashes;
      list = new HashList(hashing, WINDOW_KEYS);
    }
  } finally {
    stager.flush();
  }
  if (list.length > 0) yield list.hashes;
}
