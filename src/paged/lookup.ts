// Looks up many keys: says which pages they need, and takes those in any order, each once.

import { checkBytes } from "../arguments.js";
import { type Span, spanOf } from "../format/pages.js";
import { BATCH, CHUNK_BYTES, GUEST_PARAMS, HASHES, RESULTS, SPARE, WORK } from "../kernel/addresses.js";
import { allocate } from "../kernel/memory.js";
import { workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { copyCell, guestKernel } from "./cells.js";
import type { PagedFile } from "./paged-file.js";

/** A page that a lookup needs. */
export interface Wanted {
  readonly span: Span;
  take(bits: Uint8Array): void;
}

/**
 * The cells of all keys in one region, sorted by page. If each key's cells share a page, the key is tested when that
 * page arrives. Otherwise the cells, which are small in such layouts, wait until all are there.
 */
class RegionLookup {
  /** Two words for each cell: its number, which is `key * cellsPerKey + n`, and the index of its page. */
  readonly sorted: Uint32Array;
  /** Where each cell lies in its page. */
  private readonly places: Uint16Array;
  private readonly waiting: Uint8Array | undefined;
  private readonly keyBytes: number;
  private readonly keysPerStep: number;

  /** `hashes` has two words for each key. */
  constructor(
    private readonly layout: Layout,
    private readonly hashes: Uint32Array,
    private readonly answers: Uint8Array,
  ) {
    const cells = answers.length * layout.cellsPerKey;
    this.keyBytes = layout.cellsPerKey * layout.cellBytes;
    this.keysPerStep = Math.min(BATCH, Math.floor(CHUNK_BYTES / Math.max(this.keyBytes, layout.cellsPerKey * 8)));
    this.sorted = allocate(cells * 8, () => new Uint32Array(cells * 2));
    this.places = allocate(cells * 2, () => new Uint16Array(cells));
    const waitingBytes = cells * layout.cellBytes;
    if (this.locate()) this.waiting = allocate(waitingBytes, () => new Uint8Array(waitingBytes));
    new BigUint64Array(this.sorted.buffer).sort();
  }

  /** Takes the page of the sorted cells from `first` up to `end`. */
  take(bits: Uint8Array, first: number, end: number): void {
    const { sorted, places, waiting, hashes } = this;
    const { cellBytes, cellsPerKey } = this.layout;
    if (waiting) {
      for (let at = first; at < end; at++) {
        const cell = sorted[2 * at];
        copyCell(bits, places[cell], waiting, cell * cellBytes, cellBytes);
      }
      return;
    }
    const { bytes, words } = workspace();
    for (let at = first; at < end; at += this.keysPerStep * cellsPerKey) {
      const count = Math.min(this.keysPerStep, (end - at) / cellsPerKey);
      const keyAt = (slot: number) => sorted[2 * (at + slot * cellsPerKey)] / cellsPerKey;
      for (let cell = 0; cell < count * cellsPerKey; cell++) {
        copyCell(bits, places[sorted[2 * (at + cell)]], bytes, SPARE + cell * cellBytes, cellBytes);
      }
      for (let slot = 0; slot < count; slot++) {
        const key = keyAt(slot);
        words[HASHES / 4 + 2 * slot] = hashes[2 * key];
        words[HASHES / 4 + 2 * slot + 1] = hashes[2 * key + 1];
      }
      this.test(count, keyAt);
    }
  }

  finish(): void {
    const { waiting, keyBytes } = this;
    if (!waiting) return;
    this.inSteps((first, count) => {
      workspace().bytes.set(waiting.subarray(first * keyBytes, (first + count) * keyBytes), SPARE);
      this.test(count, (slot) => first + slot);
    });
  }

  /** Fills `sorted` and `places` in the order of the keys. Returns whether some key lies in several pages. */
  private locate(): boolean {
    const { sorted, places, layout } = this;
    const { pageBytes, cellsPerKey } = layout;
    const space = workspace();
    let isScattered = false;
    this.inSteps((first, count) => {
      guestKernel(space, layout).locate(GUEST_PARAMS, HASHES, count, SPARE, 0);
      for (let at = 0, cell = first * cellsPerKey; at < count * cellsPerKey; at++, cell++) {
        const offset = space.doubles[SPARE / 8 + at];
        const index = Math.floor(offset / pageBytes);
        if (at % cellsPerKey > 0 && index !== sorted[2 * cell - 1]) isScattered = true;
        sorted[2 * cell] = cell;
        sorted[2 * cell + 1] = index;
        places[cell] = offset - index * pageBytes;
      }
    });
    return isScattered;
  }

  /** Brings the hashes to HASHES in order, as many at a time as the workspace has room for the cells of. */
  private inSteps(step: (first: number, count: number) => void): void {
    for (let first = 0; first < this.answers.length; first += this.keysPerStep) {
      const count = Math.min(this.keysPerStep, this.answers.length - first);
      workspace().words.set(this.hashes.subarray(2 * first, 2 * (first + count)), HASHES / 4);
      step(first, count);
    }
  }

  /** Tests the cells at SPARE against the hashes at HASHES. */
  private test(count: number, keyAt: (slot: number) => number): void {
    const space = workspace();
    guestKernel(space, this.layout).testCells(GUEST_PARAMS, SPARE, HASHES, count, RESULTS, WORK);
    for (let slot = 0; slot < count; slot++) if (space.bytes[RESULTS + slot]) this.answers[keyAt(slot)] = 1;
  }
}

export class Lookup {
  /** The pages that the cache lacks, in the order of the file. All must be taken before `finish`. */
  readonly wanted: Wanted[] = [];
  private readonly answers: Uint8Array;
  private readonly regions: RegionLookup[] = [];

  constructor(file: PagedFile, hashes: BigUint64Array) {
    this.answers = new Uint8Array(hashes.length);
    const hashWords = new Uint32Array(hashes.buffer, hashes.byteOffset, hashes.length * 2);
    for (const region of file.liveRegions().reverse()) {
      const lookup = new RegionLookup(file.body.regions[region].layout, hashWords, this.answers);
      this.regions.push(lookup);
      const { sorted } = lookup;
      for (let end = 0; 2 * end < sorted.length; ) {
        const first = end;
        const index = sorted[2 * first + 1];
        while (2 * end < sorted.length && sorted[2 * end + 1] === index) end++;
        this.want(file, spanOf(file.body, region, index, 1), lookup, first, end);
      }
    }
  }

  /** The answers, in `out` if given. A call that fails leaves `out` as it was. */
  finish(out: Uint8Array | undefined): Uint8Array {
    for (const region of this.regions) region.finish();
    if (out === undefined) return this.answers;
    out.set(this.answers);
    return out.length === this.answers.length ? out : out.subarray(0, this.answers.length);
  }

  private want(file: PagedFile, span: Span, lookup: RegionLookup, first: number, end: number): void {
    const cached = file.cache.get(span.firstPage);
    if (cached) lookup.take(cached, first, end);
    else this.wanted.push({ span, take: (bits) => lookup.take(bits, first, end) });
  }
}

/** Refuses a wrong `out` before anything is read. */
export function checkOut(out: Uint8Array | undefined, keys: number): void {
  if (out !== undefined && checkBytes("out", out).length < keys) {
    throw new RangeError(`out has ${out.length} entries, too few for ${keys} keys`);
  }
}
