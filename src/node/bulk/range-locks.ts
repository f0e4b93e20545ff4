// Inserts with plain SIMD stores into a shared bitmap, under a lock for each sixteenth of it. A key of the classic
// layout has bits everywhere, so there one lock guards them all.

import { BITS, PARAMS } from "../../kernel/addresses.js";
import { type SharedKernel, sharedKernel } from "../../shared/kernel.js";
import type { Desk } from "./desk.js";
import type { Target } from "./job.js";

const RANGES = 16;
// A cache line for each lock.
const LOCK_WORDS = 16;
const LOCK_WAIT_MS = 1;
// Whoever holds a lock also owns its tray in front of the bits. assembly/modules/shared.ts lays one out.
const TRAYS = 0x100;
const TRAY_KEYS = 128;
const TRAY_BYTES = 0xfc0;

type LockedTarget = Extract<Target, { type: "locked" }>;

export function lockedTarget(memory: WebAssembly.Memory, pages: number): LockedTarget {
  return { type: "locked", memory, pages, locks: new SharedArrayBuffer(RANGES * LOCK_WORDS * 4) };
}

export class RangeLocks {
  private readonly kernel: SharedKernel;
  private readonly locks: Int32Array;
  private readonly trays: BigUint64Array;

  constructor(private readonly target: LockedTarget) {
    this.kernel = sharedKernel(target.memory);
    this.locks = new Int32Array(target.locks);
    this.trays = new BigUint64Array(target.memory.buffer, 0, BITS / 8);
  }

  /** Inserts the desk's hashes, and returns how many were new. Yields while it waits, since the holder may be dead. */
  *insert(desk: Desk, count: number): Generator<undefined, number> {
    const { locks } = this;
    const { pages } = this.target;
    const runs = pages ? desk.sortByRange(count, pages, RANGES) : [desk.hashes.subarray(0, count)];
    let added = 0;
    let waiting = [...runs.keys()];
    while (true) {
      waiting = waiting.filter((range) => {
        if (Atomics.compareExchange(locks, range * LOCK_WORDS, 0, 1) !== 0) return true;
        added += this.insertRun(range, runs[range]);
        Atomics.store(locks, range * LOCK_WORDS, 0);
        Atomics.notify(locks, range * LOCK_WORDS);
        return false;
      });
      if (waiting.length === 0) return added;
      Atomics.wait(locks, waiting[0] * LOCK_WORDS, 1, LOCK_WAIT_MS);
      yield;
    }
  }

  private insertRun(range: number, hashes: BigUint64Array): number {
    const tray = TRAYS + range * TRAY_BYTES;
    let added = 0;
    for (let first = 0; first < hashes.length; first += TRAY_KEYS) {
      const batch = hashes.subarray(first, first + TRAY_KEYS);
      this.trays.set(batch, tray / 8);
      added += this.kernel.insertTray(PARAMS, BITS, tray, batch.length);
    }
    return added;
  }
}
