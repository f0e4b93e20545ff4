// From staged keys to their hashes, which lie at HASHES in the workspace.

import { checkFlag, checkInteger } from "../arguments.js";
import { BATCH, ENDS, HASHES, JOINED_STARTS, KEY, TEXT, WORK } from "../kernel/addresses.js";
import { allocate } from "../kernel/memory.js";
import { workspace } from "../kernel/workspace.js";
import type { FilterOptions } from "../types.js";
import { type Sink, stageAlone, textOrBytes, writeShortKey } from "./key.js";

export const IGNORE_ASCII_CASE = 1;
export const TRIM = 2;

/** All that decides a key's hash. */
export interface Hashing {
  readonly seed: number;
  readonly flags: number;
}

export function hashingOf({ seed = 0, ignoreAsciiCase, trim }: FilterOptions): Hashing {
  return {
    seed: checkInteger("seed", seed, 0, 2 ** 32 - 1) >>> 0,
    flags:
      (checkFlag("ignoreAsciiCase", ignoreAsciiCase) ? IGNORE_ASCII_CASE : 0) | (checkFlag("trim", trim) ? TRIM : 0),
  };
}

/** Hashes a batch that a `Sink` was given. */
export function hashStaged(hashing: Hashing, count: number, starts: number): void {
  workspace().kernel.hashKeys(TEXT, starts, ENDS, count, hashing.seed, hashing.flags, HASHES, WORK);
}

/** Hashes one key, as a batch of its own. */
export function hashKey(hashing: Hashing, key: unknown): void {
  const value = textOrBytes(key);
  const space = workspace();
  const length = writeShortKey(value, space.key);
  if (length < 0) {
    stageAlone(value, (count, starts) => hashStaged(hashing, count, starts));
  } else {
    space.words[ENDS / 4] = length;
    space.kernel.hashKeys(KEY, JOINED_STARTS, ENDS, 1, hashing.seed, hashing.flags, HASHES, WORK);
  }
}

/** Hashes that are kept for later: until the keys are counted, or their pages have arrived. */
export class HashList {
  private buffer = new BigUint64Array(0);
  length = 0;

  constructor(
    private readonly hashing: Hashing,
    private readonly expected = 0,
  ) {}

  /** Hashes the keys that it is given, and appends them. */
  readonly sink: Sink = (count, starts) => {
    hashStaged(this.hashing, count, starts);
    if (this.length + count > this.buffer.length) {
      const room = Math.max(this.expected, 2 * this.length + count);
      const grown = allocate(room * 8, () => new BigUint64Array(room));
      grown.set(this.buffer);
      this.buffer = grown;
    }
    this.buffer.set(new BigUint64Array(workspace().bytes.buffer, HASHES, count), this.length);
    this.length += count;
  };

  get hashes(): BigUint64Array {
    return this.buffer.subarray(0, this.length);
  }
}

/** Brings hashes back to HASHES, a batch at a time. */
export function stageHashes(hashes: BigUint64Array, take: (count: number, first: number) => void): void {
  for (let first = 0; first < hashes.length; first += BATCH) {
    const batch = hashes.subarray(first, first + BATCH);
    new BigUint64Array(workspace().bytes.buffer, HASHES, BATCH).set(batch);
    take(batch.length, first);
  }
}
