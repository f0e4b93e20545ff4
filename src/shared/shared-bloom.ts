import { checkObject, isBytes, tagOf, wrongType } from "../arguments.js";
import { FilterError } from "../errors.js";
import { optionsOf } from "../filters/base.js";
import { BloomFilter, type BloomFilterOptions, shapeOf } from "../filters/bloom.js";
import { describeBloom, encodeBloom } from "../format/descriptions/bloom.js";
import { checkKind, decodeHeader, encodeHeader } from "../format/header.js";
import { decodeMetadata, encodeMetadata } from "../format/metadata.js";
import type { Contents } from "../format/write.js";
import { settle } from "../kernel/workspace.js";
import { bloomLayout } from "../layouts/bloom.js";
import type { BloomShape } from "../sizing/size.js";
import { countKeys } from "../staging/keys.js";
import { checkFits } from "../stores/create.js";
import type { FilterOptions, Keys, Sizing } from "../types.js";
import { clearsOf, holdsLayout } from "./kernel.js";
import { SavedStore } from "./saved-store.js";
import { SharedStore } from "./shared-store.js";

/** What another thread needs to attach to a filter. Send it by `postMessage` or `workerData`; its fields are opaque. */
export interface SharedHandle {
  readonly memory: object;
  readonly header: Uint8Array;
}

/**
 * A `BloomFilter` whose bits several threads add to and read at once. No insert is lost, and no call takes a lock.
 * When threads race to add an absent key, at least one is told that it is new, and more may be.
 */
export class SharedBloomFilter extends BloomFilter {
  /** @internal */
  declare store: SharedStore;
  private saves: SavedStore[] = [];

  constructor(options: BloomFilterOptions);
  /** @internal */
  constructor(options: FilterOptions, shape: BloomShape, memory?: WebAssembly.Memory);
  constructor(options: FilterOptions, shape = shapeOf(options as BloomFilterOptions), memory?: WebAssembly.Memory) {
    super(options, shape, new SharedStore(checkFits(bloomLayout(shape.geometry)), memory));
  }

  /** A shared filter that holds `keys`. Without a `capacity`, it is sized for their number. */
  static override from(keys: Keys, options: FilterOptions & Partial<Sizing> = {}): SharedBloomFilter {
    const { capacity = countKeys(keys) } = checkObject("options", options);
    if (capacity === undefined) return sharedCopyOf(BloomFilter.from(keys, options));
    const filter = new SharedBloomFilter({ ...options, capacity });
    filter.addMany(keys);
    return filter;
  }

  /** Verifies the file of any plain Bloom filter, and copies it into shared memory. */
  static override fromBytes(bytes: Uint8Array | ArrayBuffer): SharedBloomFilter {
    return sharedCopyOf(BloomFilter.fromBytes(bytes));
  }

  /** The filter that `handle` stands for, in this thread. It has the same bits, and a copy of the metadata. */
  static attach(handle: SharedHandle): SharedBloomFilter {
    if (tagOf(handle?.memory) !== "WebAssembly.Memory" || !isBytes(handle.header)) {
      throw wrongType("handle", "the result of share(), sent by postMessage or workerData", handle);
    }
    const memory = handle.memory as WebAssembly.Memory;
    const header = decodeHeader(handle.header);
    checkKind(header, "bloom");
    const shape = describeBloom(header.description);
    if (!holdsLayout(memory, bloomLayout(shape.geometry))) {
      throw new FilterError("INCOMPATIBLE", "The handle's memory belongs to another filter");
    }
    return new SharedBloomFilter(optionsOf(header, decodeMetadata(header.metadata)), shape, memory);
  }

  /** A handle for `attach`, which any number of threads may use any number of times. */
  share(): SharedHandle {
    const { kind, seed, flags } = this;
    const [description, metadata] = [encodeBloom(this.shape), encodeMetadata(this.metadata)];
    const header = encodeHeader({ kind, seed, flags, description, metadata, contentId: 0n });
    return { memory: this.store.memory, header };
  }

  /** Forgets every key, in all threads. A key that another thread adds during this call may be forgotten too. */
  override clear(): void {
    settle();
    for (const save of this.runningSaves()) save.keep();
    Atomics.add(clearsOf(this.store.memory), 0, 1);
    this.store.view().fill(0);
  }

  /** An independent copy, in a shared memory of its own. */
  override clone(): SharedBloomFilter {
    return sharedCopyOf(this);
  }

  /** A new shared filter with the keys of both. */
  override union(other: BloomFilter): SharedBloomFilter {
    return super.union(other) as SharedBloomFilter;
  }

  /** A new shared filter with the keys that are in both. */
  override intersection(other: BloomFilter): SharedBloomFilter {
    return super.intersection(other) as SharedBloomFilter;
  }

  /** @internal */
  protected override parts(): Pick<Contents, "description" | "stores"> {
    const save = new SavedStore(this.store.layout, this.store.memory);
    this.runningSaves().push(save);
    return { ...super.parts(), stores: [save] };
  }

  private runningSaves(): SavedStore[] {
    this.saves = this.saves.filter((save) => save.readers > 0);
    return this.saves;
  }
}

function sharedCopyOf(filter: BloomFilter): SharedBloomFilter {
  const copy = new SharedBloomFilter(optionsOf(filter, filter.metadata), filter.shape);
  copy.store.view().set(filter.store.view());
  return copy;
}
