import {
  checkBytes,
  checkCallback,
  checkCapacity,
  checkErrorRate,
  checkInteger,
  checkNumber,
  checkObject,
} from "../arguments.js";
import { describeWindowed, encodeWindowed, type WindowedState } from "../format/descriptions/windowed.js";
import { type Described, type Loaded, readBytes } from "../format/read.js";
import type { Contents } from "../format/write.js";
import { settle } from "../kernel/workspace.js";
import { bloomLayout } from "../layouts/bloom.js";
import {
  DEFAULT_GENERATIONS,
  generationShape,
  isWindowMs,
  MAX_GENERATIONS,
  periodAt,
  readTime,
  type WindowShape,
} from "../sizing/windowed.js";
import { hashStaged } from "../staging/hashing.js";
import type { Sink } from "../staging/key.js";
import { countKeys } from "../staging/keys.js";
import { refuseUtf16 } from "../staging/lines.js";
import { amongOthers } from "../stores/annex-store.js";
import { checkFits, createStore, emptied } from "../stores/create.js";
import type { Store } from "../stores/store.js";
import type { FilterOptions, Key, Keys, LoadOptions } from "../types.js";
import { Answers } from "./answers.js";
import { optionsOf } from "./base.js";
import { onlyResult, Sieve, testAny } from "./sieve.js";
import { KEYS_PER_TICK, stageKeysTimed, stageLinesTimed } from "./timed.js";
import { type WindowedBloomFilterStats, windowedStats } from "./windowed-stats.js";
import { BaseWritableFilter } from "./writable.js";

/** What a windowed filter must hold, and for how long. */
export interface WindowedBloomFilterOptions extends FilterOptions {
  /** The distinct keys in any one window. */
  capacity: number;
  /** A key is remembered for at least this long after it was last added. */
  windowMs: number;
  /** The false-positive rate over all generations, 0.01 by default. */
  errorRate?: number;
  /** From 1 to 60, and 4 by default. A key is forgotten by `windowMs · (1 + 1 / generations)`; more take more room. */
  generations?: number;
  /** The clock, in milliseconds since 1970; `Date.now` by default. */
  now?: () => number;
}

type Clock = Pick<LoadOptions, "now">;
type Saved = Loaded<WindowedState & Described>;

function windowShapeOf(options: WindowedBloomFilterOptions): WindowShape {
  const { generations = DEFAULT_GENERATIONS } = options;
  const errorRate = checkErrorRate(options.errorRate);
  return {
    errorRate,
    windowMs: checkNumber("windowMs", options.windowMs, "a number from 1 to 10^14", isWindowMs),
    generations: checkInteger("generations", generations, 1, MAX_GENERATIONS),
    part: generationShape(checkCapacity("capacity", options.capacity), errorRate),
  };
}

/** A Bloom filter of the keys that were added lately. Adding a key again renews it; `has` does not. It sets no timers. */
export class WindowedBloomFilter extends BaseWritableFilter {
  readonly kind = "windowed";
  private readonly shape: WindowShape;
  private readonly now: () => number;
  /** One for each period, the oldest first. The array is replaced and never changed, since a save may hold it. */
  private stores: readonly Store[];
  /** The stores that may hold keys, the oldest first. */
  private used: Store[] = [];
  /** The newest store's period: the latest that the clock has shown, so a step back forgets nothing. */
  private period: number;

  constructor(options: WindowedBloomFilterOptions);
  /** @internal */
  constructor(options: FilterOptions & Clock, saved: Saved);
  constructor(options: FilterOptions & Clock, saved?: Saved) {
    super(checkObject("options", options));
    this.now = checkCallback("now", options.now) ?? (() => Date.now());
    if (saved) {
      this.shape = saved.described;
      this.period = saved.described.period;
      this.stores = saved.stores.map(amongOthers);
      this.used = [...this.stores];
    } else {
      this.shape = windowShapeOf(options as WindowedBloomFilterOptions);
      this.period = this.readClock();
      const layout = checkFits(bloomLayout(this.shape.part.geometry));
      this.stores = Array.from({ length: this.shape.generations + 1 }, () => amongOthers(createStore(layout)));
    }
  }

  /** Verifies and copies what `toBytes` or `saveFile` wrote. Its keys have gone on ageing since. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: { now?: () => number } = {}): WindowedBloomFilter {
    checkObject("options", options);
    return WindowedBloomFilter.restore(readBytes(bytes, "windowed", describeWindowed), options);
  }

  /** @internal */
  static restore(saved: Saved, { now }: Clock): WindowedBloomFilter {
    return new WindowedBloomFilter({ ...optionsOf(saved.header, saved.metadata), now }, saved);
  }

  override addMany(keys: Keys, isNew?: Uint8Array): number {
    const answers = isNew === undefined ? undefined : new Answers("isNew", isNew, countKeys(keys));
    return this.addTimed(stageKeysTimed, keys, answers);
  }

  override addLines(text: Uint8Array): number {
    refuseUtf16(checkBytes("text", text));
    return this.addTimed(stageLinesTimed, text);
  }

  override dedupe<T>(items: Iterable<T>, keyOf?: (item: T) => Key): T[] {
    const mayWait = checkCallback("keyOf", keyOf) !== undefined || !Array.isArray(items);
    let seen = 0;
    return super.dedupe(items, (item) => {
      const key = keyOf ? keyOf(item) : (item as Key);
      if (mayWait || ++seen % KEYS_PER_TICK === 0) this.prepare();
      return key;
    });
  }

  /** Forgets every key, and also the latest time that the clock has shown. */
  clear(): void {
    const period = this.readClock();
    settle();
    this.retire(this.stores.length);
    this.period = period;
  }

  stats(): WindowedBloomFilterStats {
    this.prepare();
    return windowedStats(this.shape, this.stores);
  }

  /** @internal */
  override prepare(): void {
    const period = this.readClock();
    if (period <= this.period) return;
    // Keys that wait in a bulk call came before this moment, and belong to the period that ends.
    settle();
    this.retire(Math.min(period - this.period, this.stores.length));
    this.period = period;
  }

  /** @internal */
  testBatch(count: number): number {
    return this.used.length > 0 ? testAny(this.used, count) : this.newest.run("test", count);
  }

  /** @internal */
  insertBatch(count: number): number {
    const { used, newest } = this;
    if (used[used.length - 1] !== newest) used.push(newest);
    if (used.length === 1) return newest.run("insert", count);
    if (count === 1) {
      if (!newest.run("insert", 1)) return 0;
      for (let at = used.length - 2; at >= 0; at--) if (used[at].run("test", 1)) return onlyResult(0);
      return onlyResult(1);
    }
    const sieve = new Sieve(count);
    sieve.insertAndTest(newest);
    for (let at = used.length - 2; at >= 0; at--) sieve.test(used[at]);
    return sieve.close("absent");
  }

  /** @internal */
  protected parts(): Pick<Contents, "description" | "stores"> {
    return { description: encodeWindowed({ ...this.shape, period: this.period }), stores: this.stores };
  }

  private get newest(): Store {
    return this.stores[this.stores.length - 1];
  }

  private readClock(): number {
    return periodAt(this.shape, readTime(this.now));
  }

  /** Moves on by `periods`, one at a time, so that the ages stay right if there is no memory for a store. */
  private retire(periods: number): void {
    for (let step = 0; step < periods; step++) {
      const [oldest, ...others] = this.stores;
      // A store that is empty already is still replaced during a save, which would take its next keys for old ones.
      const isUsed = this.used[0] === oldest;
      this.stores = [...others, isUsed || oldest.readers > 0 ? amongOthers(emptied(oldest)) : oldest];
      if (isUsed) this.used.shift();
      this.period++;
    }
  }

  private addTimed<T>(stage: (source: T, sink: Sink, tick: () => void) => void, source: T, answers?: Answers): number {
    const insert = (count: number) => this.insertBatch(count);
    let added = 0;
    const sink: Sink = (count, starts) => {
      hashStaged(this, count, starts);
      added += answers ? answers.record(count, insert) : insert(count);
    };
    stage(source, sink, () => this.prepare());
    return added;
  }
}
