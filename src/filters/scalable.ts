import { checkCapacity, checkErrorRate, checkObject } from "../arguments.js";
import { describeScalable, encodeScalable, type ScalableState } from "../format/descriptions/scalable.js";
import { type Described, type Loaded, readBytes } from "../format/read.js";
import type { Contents } from "../format/write.js";
import { settle } from "../kernel/workspace.js";
import { bloomLayout } from "../layouts/bloom.js";
import { estimate, isOverCapacity } from "../sizing/estimate.js";
import { expectedRate } from "../sizing/rate.js";
import { capacityOf, DEFAULT_INITIAL_CAPACITY, layerShape, nextLayerShape } from "../sizing/scalable.js";
import type { BloomShape } from "../sizing/size.js";
import { amongOthers } from "../stores/annex-store.js";
import { checkFits, createStore, emptied } from "../stores/create.js";
import type { Store } from "../stores/store.js";
import type { FilterOptions, FilterStats } from "../types.js";
import { optionsOf } from "./base.js";
import { onlyResult, Sieve, testAny } from "./sieve.js";
import { BaseWritableFilter } from "./writable.js";

/** Where a scalable filter starts, and the rate that it keeps. */
export interface ScalableBloomFilterOptions extends FilterOptions {
  /** The distinct keys of the first layer, 65,536 by default. Each further layer holds twice as many. */
  initialCapacity?: number;
  /** The false-positive rate over all layers, at every size; 0.01 by default. */
  errorRate?: number;
}

/** How far a scalable filter has grown. Its `capacity` is the count at which it grows next. */
export interface ScalableBloomFilterStats extends FilterStats {
  /** How many layers it has grown to. */
  layers: number;
}

type Saved = Loaded<ScalableState & Described>;

/**
 * A Bloom filter for an unknown number of keys: it adds a layer whenever the newest is full. When it cannot, the call
 * throws a `FilterError`, and the filter keeps what it had.
 */
export class ScalableBloomFilter extends BaseWritableFilter {
  readonly kind = "scalable";
  private readonly errorRate: number;
  // The oldest first. Both arrays are replaced and never changed, since a save may hold them.
  private layers: readonly BloomShape[];
  private stores: readonly Store[];
  private newestCount = 0;

  constructor(options?: ScalableBloomFilterOptions);
  /** @internal */
  constructor(options: FilterOptions, saved: Saved);
  constructor(options: ScalableBloomFilterOptions = {}, saved?: Saved) {
    super(checkObject("options", options));
    if (saved) {
      ({ errorRate: this.errorRate, layers: this.layers } = saved.described);
      this.stores = saved.stores.map(amongOthers);
      this.newestCount = newestCountOf(saved);
    } else {
      if ("capacity" in options && options.initialCapacity === undefined) {
        throw new TypeError("A scalable filter grows: give initialCapacity, not capacity");
      }
      const { initialCapacity = DEFAULT_INITIAL_CAPACITY } = options;
      this.errorRate = checkErrorRate(options.errorRate);
      this.layers = [layerShape(checkCapacity("initialCapacity", initialCapacity), this.errorRate, 0)];
      this.stores = [amongOthers(createStore(checkFits(bloomLayout(this.layers[0].geometry))))];
    }
  }

  /** Verifies and copies what `toBytes` or `saveFile` wrote. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer): ScalableBloomFilter {
    return ScalableBloomFilter.restore(readBytes(bytes, "scalable", describeScalable));
  }

  /** @internal */
  static restore(saved: Saved): ScalableBloomFilter {
    return new ScalableBloomFilter(optionsOf(saved.header, saved.metadata), saved);
  }

  /** Forgets every key, and goes back to the first layer. */
  clear(): void {
    settle();
    this.stores = [amongOthers(emptied(this.stores[0]))];
    this.layers = [this.layers[0]];
    this.newestCount = 0;
  }

  stats(): ScalableBloomFilterStats {
    settle();
    const { layers, errorRate } = this;
    const rates = layers.map(({ geometry, capacity }, at) =>
      expectedRate(geometry, at === layers.length - 1 ? this.newestCount : capacity),
    );
    return {
      capacity: capacityOf(layers),
      errorRate,
      byteLength: this.stores.reduce((sum, store) => sum + store.layout.byteLength, 0),
      estimatedCount: capacityOf(layers) - this.room,
      estimatedErrorRate: rates.reduce((sum, rate) => sum + rate * (1 - sum)),
      overCapacity: false,
      layers: layers.length,
    };
  }

  /** @internal */
  testBatch(count: number): number {
    return testAny(this.stores, count);
  }

  /** @internal */
  insertBatch(count: number): number {
    if (count === 1) return this.insertOne();
    const sieve = new Sieve(count);
    for (let at = this.stores.length - 2; at >= 0; at--) sieve.test(this.stores[at]);
    while (sieve.open > 0) {
      if (sieve.open > this.room) {
        // Only a key that the newest layer lacks may take its last room, or start another.
        sieve.test(this.newest);
        if (sieve.open === 0) break;
        if (this.room === 0) this.grow();
      }
      this.newestCount += sieve.insertFirst(this.newest, Math.min(sieve.open, this.room));
    }
    return sieve.close("absent");
  }

  /** @internal */
  protected parts(): Pick<Contents, "description" | "stores"> {
    const { errorRate, newestCount, layers, stores } = this;
    return { description: encodeScalable({ errorRate, newestCount, layers }), stores };
  }

  private get newest(): Store {
    return this.stores[this.stores.length - 1];
  }

  private get room(): number {
    return this.layers[this.layers.length - 1].capacity - this.newestCount;
  }

  private insertOne(): number {
    const { stores } = this;
    const isFull = this.room === 0;
    for (let at = stores.length - (isFull ? 1 : 2); at >= 0; at--) if (stores[at].run("test", 1)) return onlyResult(0);
    if (isFull) this.grow();
    const added = this.newest.run("insert", 1);
    this.newestCount += added;
    return added;
  }

  private grow(): void {
    const layer = nextLayerShape(this.layers, this.errorRate);
    this.stores = [...this.stores, amongOthers(createStore(bloomLayout(layer.geometry)))];
    this.layers = [...this.layers, layer];
    this.newestCount = 0;
  }
}

/** Keys that came during a save are in its bits but not in its count, and the layer must not be filled twice. */
function newestCountOf({ described: { layers, newestCount }, stores }: Saved): number {
  const { geometry, capacity } = layers[layers.length - 1];
  const { estimatedCount } = estimate(geometry, stores[stores.length - 1].countBits());
  return isOverCapacity(estimatedCount, newestCount) ? Math.min(estimatedCount, capacity) : newestCount;
}
