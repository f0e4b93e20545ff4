import { checkCapacity, checkErrorRate, checkFileBytes, checkFlag, checkInteger, checkObject } from "../arguments.js";
import { FilterError } from "../errors.js";
import { settle } from "../kernel/workspace.js";
import { BitArray, checkShape, joinFile } from "./bit-array.js";
import { type Facts, ForeignFilter, type KeyOptions } from "./filter.js";
import { type ByCapacity, checkLength } from "./input.js";
import { Hash } from "./kernel.js";
import { decimalInt64, decimals, type KeyRule, type KeyRules } from "./key-rules.js";
import { pour, type RedisBloomChunk, type RedisBloomReply, readChunks, writeChunks } from "./redis-chunks.js";
import {
  CAPACITY_IS_EXPONENT,
  type Chain,
  FORMAT,
  HASH_64,
  NON_SCALING,
  NOT_ROUNDED,
  newLink,
  readHeader,
  shapeOf,
  sumOf,
  writeHeader,
} from "./redis-header.js";
import { Undecided } from "./undecided.js";

// BF.RESERVE lowers any higher rate to this one.
const MAX_ERROR_RATE = 0.25;

const usual: KeyRule = {
  expected: "a string, a Uint8Array, a safe integer or a bigint",
  strings: "utf8",
  bytes: true,
  numbers: decimals,
};

/** @internal */
export const redisKeys: KeyRules = { usual, string: usual, int64: decimalInt64 };

/** The options of a new `RedisBloomDump`, as in `BF.RESERVE`. */
export interface RedisBloomDumpOptions extends KeyOptions, ByCapacity {
  /** How many times the capacity of the last sub-filter the next one has; 2 by default. */
  expansion?: number;
  /** Refuses new keys past the capacity, with the code "FULL", and does not grow. */
  nonScaling?: boolean;
}

function design(options: RedisBloomDumpOptions): Chain {
  const { capacity, errorRate, expansion = 2, nonScaling } = checkObject("options", options);
  const flags = NOT_ROUNDED | HASH_64 | (checkFlag("nonScaling", nonScaling) ? NON_SCALING : 0);
  const rate = Math.min(checkErrorRate(errorRate), MAX_ERROR_RATE);
  const link = newLink(checkCapacity("capacity", capacity), nonScaling ? rate : rate / 2, flags);
  checkShape(shapeOf(link));
  return { flags, expansion: checkInteger("expansion", expansion, 1, 2 ** 32 - 1), links: [link] };
}

/** A RedisBloom filter outside Redis: a chain of sub-filters, as `BF.SCANDUMP` and `BF.LOADCHUNK` carry it. */
export class RedisBloomDump extends ForeignFilter {
  private readonly chain: Chain;
  /** One for each link of the chain. */
  private readonly arrays: BitArray[];

  constructor(options: RedisBloomDumpOptions);
  /** @internal */
  constructor(options: KeyOptions, opened: Chain, pieces: Uint8Array[]);
  constructor(options: KeyOptions, chain: Chain = design(options as RedisBloomDumpOptions), pieces: Uint8Array[] = []) {
    super(redisKeys, options, { hash: Hash.Redis });
    this.chain = chain;
    this.arrays = chain.links.map((link) => new BitArray(shapeOf(link)));
    pour(pieces, this.arrays);
  }

  /** Copies the replies of `BF.SCANDUMP`, with or without the last, empty one. A missing piece is an error. */
  static fromChunks(chunks: Iterable<RedisBloomReply>, options: KeyOptions = {}): RedisBloomDump {
    const { chain, pieces } = readChunks(chunks);
    return new RedisBloomDump(options, chain, pieces);
  }

  /** Copies the data of all chunks, joined in order. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: KeyOptions = {}): RedisBloomDump {
    const file = checkFileBytes(bytes);
    const { chain, headerBytes } = readHeader(file);
    checkLength(FORMAT, file.length, headerBytes + sumOf(chain.links, "byteLength"));
    return new RedisBloomDump(options, chain, [file.subarray(headerBytes)]);
  }

  /** The arguments of each `BF.LOADCHUNK`, in order. */
  toChunks(): RedisBloomChunk[] {
    return writeChunks(this.header(), this.arrays);
  }

  /** The data of all chunks, joined in order. Redis itself has no file for one filter. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return joinFile(this.header(), this.arrays);
  }

  /** Forgets every key, and every sub-filter but the first. */
  clear(): void {
    this.arrays[0].view().fill(0);
    this.arrays.length = this.chain.links.length = 1;
    this.chain.links[0].count = 0;
  }

  /** @internal */
  facts(): Facts {
    const { links, flags, expansion } = this.chain;
    return {
      byteLength: sumOf(links, "byteLength"),
      subFilters: links.length,
      capacity: sumOf(links, "capacity"),
      count: sumOf(links, "count"),
      errorRate: links[0].errorRate * (flags & NON_SCALING ? 1 : 2),
      expansion,
      nonScaling: (flags & NON_SCALING) > 0,
    };
  }

  /** @internal */
  protected testBatch(count: number): number {
    if (this.arrays.length === 1) return this.arrays[0].store.run("test", count);
    const keys = new Undecided(count);
    this.search(keys, 0, this.arrays.length, 1);
    return keys.finish();
  }

  /** @internal A key that any sub-filter reports changes nothing; the first new one past the capacity adds a link. */
  protected insertBatch(count: number): number {
    const keys = new Undecided(count);
    this.search(keys, 0, this.arrays.length - 1, 0);
    while (keys.length > 0) {
      const newest = this.arrays.length - 1;
      const link = this.chain.links[newest];
      const fitting = Math.min(keys.length, link.capacity - link.count);
      if (fitting > 0) {
        link.count += this.arrays[newest].store.run("insert", fitting);
        keys.decideFirst(fitting);
      } else {
        this.search(keys, newest, newest + 1, 0);
        if (keys.length > 0) this.grow();
      }
    }
    return keys.finish();
  }

  /** Gives `result` to the keys that the sub-filters from `first` up to `end` report. The newest hold most keys. */
  private search(keys: Undecided, first: number, end: number, result: 0 | 1): void {
    for (let at = end - 1; at >= first && keys.length > 0; at--) {
      if (this.arrays[at].store.run("test", keys.length) > 0) keys.decideFound(result);
    }
  }

  private grow(): void {
    const { links, flags, expansion } = this.chain;
    const { capacity, errorRate } = links[links.length - 1];
    if (flags & (NON_SCALING | CAPACITY_IS_EXPONENT) || expansion === 0 || errorRate / 2 === 0) {
      throw new FilterError("FULL", `The filter is full at ${sumOf(links, "count")} keys, and cannot grow`);
    }
    const link = newLink(capacity * expansion, errorRate / 2, flags);
    this.arrays.push(new BitArray(shapeOf(link)));
    links.push(link);
  }

  private header(): Uint8Array {
    settle();
    return writeHeader(this.chain);
  }
}
