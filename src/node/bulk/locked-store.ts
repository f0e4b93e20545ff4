import { BloomFilter, type BloomFilterOptions, shapeOf } from "../../filters/bloom.js";
import { BITS, HASHES, PARAMS, RESULTS } from "../../kernel/addresses.js";
import { workspace } from "../../kernel/workspace.js";
import { bloomLayout } from "../../layouts/bloom.js";
import { SharedStore } from "../../shared/shared-store.js";
import { checkFits } from "../../stores/create.js";
import type { Target } from "./job.js";
import { lockedTarget } from "./range-locks.js";

/** Shared bits that other threads touch only during a job, and then under range locks. So nothing needs atomics. */
export class LockedStore extends SharedStore {
  private readonly front = new Uint8Array(this.memory.buffer, 0, BITS);

  override run(name: string, count: number): number {
    if (name !== "insert") return super.run(name, count);
    const { bytes } = workspace();
    this.front.set(bytes.subarray(HASHES, HASHES + count * 8), HASHES);
    const added = this.kernel.insert(PARAMS, BITS, HASHES, count, RESULTS);
    bytes.set(this.front.subarray(RESULTS, RESULTS + count), RESULTS);
    return added;
  }

  target(): Target {
    const [isClassic, , , pages] = this.layout.params;
    return lockedTarget(this.memory, isClassic ? 0 : pages);
  }
}

/**
 * As `new BloomFilter`, but all the threads of `addLineFile` can insert into it, and not only the calling one.
 * Nothing else may add to it while such a call runs.
 */
export function createBulkFilter(options: BloomFilterOptions): BloomFilter {
  const shape = shapeOf(options);
  return new BloomFilter(options, shape, new LockedStore(checkFits(bloomLayout(shape.geometry))));
}
