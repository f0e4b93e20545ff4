import { ENDS, TEXT } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import { type Hashing, HashList } from "../staging/hashing.js";
import { stageKeys } from "../staging/keys.js";
import type { Keys, PackedKeys } from "../types.js";

/**
 * A copy of a call's keys. Their hashes would not do: the file may be replaced in mid-call by one with another seed,
 * and by then an iterator is spent, and the caller may have reused its array.
 */
export class KeptKeys {
  private readonly batches: PackedKeys[] = [];
  length = 0;

  constructor(keys: Keys) {
    stageKeys(keys, (count, starts) => this.keep(count, starts));
  }

  hashes(hashing: Hashing): BigUint64Array {
    const list = new HashList(hashing, this.length);
    for (const batch of this.batches) stageKeys(batch, list.sink);
    return list.hashes;
  }

  private keep(count: number, starts: number): void {
    const { words, bytes: memory } = workspace();
    const offsets = new Uint32Array(count + 1);
    for (let key = 0; key < count; key++) {
      offsets[key + 1] = offsets[key] + words[ENDS / 4 + key] - words[starts / 4 + key];
    }
    const bytes = new Uint8Array(offsets[count]);
    // Keys that lie back to back are copied as one run.
    for (let first = 0, end = 1; first < count; first = end++) {
      while (end < count && words[starts / 4 + end] === words[ENDS / 4 + end - 1]) end++;
      bytes.set(memory.subarray(TEXT + words[starts / 4 + first], TEXT + words[ENDS / 4 + end - 1]), offsets[first]);
    }
    this.batches.push({ bytes, offsets });
    this.length += count;
  }
}
