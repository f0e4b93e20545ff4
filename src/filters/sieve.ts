// Runs the batch at HASHES through several stores, probing each only for the keys that are not settled yet.

import { BATCH, HASHES, RESULTS } from "../kernel/addresses.js";
import { type Kinds, kinds } from "../kernel/kinds.js";
import { workspace } from "../kernel/workspace.js";
import type { Store } from "../stores/store.js";

/** At least one store must be probed before it is closed. It keeps its notes in the room behind HASHES and RESULTS. */
export class Sieve {
  /** The keys that are not settled. Their hashes are the first at HASHES, in order. */
  open: number;
  private readonly kernel: Kinds = kinds.on(workspace().memory);
  private readonly saved = HASHES + 8 * BATCH;
  private readonly absent = RESULTS + BATCH;
  private readonly positions = RESULTS + 2 * BATCH;

  constructor(private readonly count: number) {
    this.open = count;
    this.kernel.openSieve(HASHES, this.saved, this.positions, count);
  }

  /** Settles the open keys that `store` has. */
  test(store: Store): void {
    if (this.open === 0) return;
    store.run("test", this.open);
    this.sift(this.open, 0, 1);
  }

  /** Adds the open keys to `store`, and settles those that it had. */
  insertAndTest(store: Store): void {
    store.run("insert", this.open);
    this.sift(this.open, 1, 1);
  }

  /** Adds the first `count` open keys to `store`, which settles them. Returns how many were new. */
  insertFirst(store: Store, count: number): number {
    const added = store.run("insert", count);
    this.sift(count, 1, 0);
    return added;
  }

  /** Puts the hashes back, marks in RESULTS the keys that were `wanted`, and returns their number. */
  close(wanted: "present" | "absent"): number {
    return this.kernel.closeSieve(HASHES, this.saved, RESULTS, this.absent, this.count, wanted === "absent" ? 1 : 0);
  }

  private sift(probed: number, absentResult: 0 | 1, keepAbsent: 0 | 1): void {
    const { kernel, positions, absent, open } = this;
    this.open = kernel.sift(HASHES, positions, RESULTS, absent, probed, open, absentResult, keepAbsent);
  }
}

/** As `testBatch`, for keys that may be in any of one or more stores. The last is asked first. */
export function testAny(stores: readonly Store[], count: number): number {
  if (stores.length === 1) return stores[0].run("test", count);
  if (count === 1) {
    for (let at = stores.length - 1; at >= 0; at--) if (stores[at].run("test", 1)) return 1;
    return 0;
  }
  const sieve = new Sieve(count);
  for (let at = stores.length - 1; at >= 0; at--) sieve.test(stores[at]);
  return sieve.close("present");
}

/** Ends an `insertBatch` of one key, which needs no sieve. */
export function onlyResult(result: number): number {
  workspace().bytes[RESULTS] = result;
  return result;
}
