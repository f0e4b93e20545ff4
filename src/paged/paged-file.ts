// One version of a filter's file, known by its header and read a page at a time. It does no I/O of its own.

import { describerOf } from "../format/descriptions/index.js";
import { checkKind, checksum, decodeHeader, type Header, headerBytes } from "../format/header.js";
import { decodeMetadata, type Metadata } from "../format/metadata.js";
import { type Body, bodyOf, checkLength, openSpan, type Span } from "../format/pages.js";
import type { Described } from "../format/read.js";
import { CHUNK_BYTES, GUEST_PARAMS, HASHES, RESULTS, TEXT, WORK } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import { readTime } from "../sizing/windowed.js";
import { hashKey } from "../staging/hashing.js";
import { PageCache } from "./cache.js";
import { copyCell, guestKernel } from "./cells.js";
import type { PagedSettings } from "./options.js";

// Where one key's cells gather: clear of the page that `open` leaves at the start of TEXT.
const CELLS = TEXT + CHUNK_BYTES / 2;

/** Bytes of the file, from `offset` on. They stop short of what was asked for only at the file's end. */
export interface Piece {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** Brings the bits of a region's `index`th page, or gives up with undefined. */
export type PageSource = (region: number, index: number) => Uint8Array | undefined;

export class PagedFile {
  readonly header: Header;
  readonly described: Described;
  readonly metadata: Metadata;
  readonly body: Body;
  readonly cache: PageCache;
  private readonly headerBytes: number;
  private readonly headerChecksum: bigint;

  /** `start` is as for `decodeHeader`. Not every source knows `fileBytes`. */
  constructor(
    start: Uint8Array,
    fileBytes: number | undefined,
    private readonly settings: PagedSettings,
  ) {
    this.header = decodeHeader(start);
    checkKind(this.header, settings.kind);
    this.described = describerOf(this.header.kind)(this.header.description);
    this.metadata = decodeMetadata(this.header.metadata);
    this.body = bodyOf(this.header, this.described.layouts);
    if (fileBytes !== undefined) checkLength(this.body, fileBytes);
    this.cache = new PageCache(settings.cacheBytes);
    this.headerBytes = headerBytes(this.header);
    this.headerChecksum = checksum(start.subarray(0, this.headerBytes));
  }

  /** Whether a file that begins with `start` is this version. */
  matches(start: Uint8Array): boolean {
    return checksum(start.subarray(0, this.headerBytes)) === this.headerChecksum;
  }

  /** The regions that count now, the newest first. It may run the user's clock. */
  liveRegions(): number[] {
    const { described } = this;
    const now = described.isLive ? readTime(this.settings.now) : 0;
    const live: number[] = [];
    for (let region = described.layouts.length - 1; region >= 0; region--) {
      if (described.isLive?.(region, now) ?? true) live.push(region);
    }
    return live;
  }

  /** Verifies and caches a page that lies in `piece`. Its bits are valid until the next page is opened. */
  open(page: Span, piece: Piece): Uint8Array {
    const at = page.fileOffset - piece.offset;
    const bits = openSpan(page, piece.bytes.subarray(at, at + page.fileLength), this.header.contentId);
    this.cache.put(page.firstPage, bits);
    return bits;
  }

  /** Looks up one key, from the cache and from `source`. Undefined if that gave up. It must not run user code. */
  has(key: unknown, source: PageSource): boolean | undefined {
    const regions = this.liveRegions();
    hashKey(this.header, key);
    const space = workspace();
    for (const region of regions) {
      const { layout, firstPage } = this.body.regions[region];
      const { pageBytes, cellBytes, cellsPerKey } = layout;
      const kernel = guestKernel(space, layout);
      kernel.locate(GUEST_PARAMS, HASHES, 1, WORK, 0);
      let bits: Uint8Array | undefined;
      for (let cell = 0, last = -1; cell < cellsPerKey; cell++) {
        const offset = space.doubles[WORK / 8 + cell];
        const index = Math.floor(offset / pageBytes);
        if (index !== last) bits = this.cache.get(firstPage + index) ?? source(region, index);
        if (!bits) return undefined;
        last = index;
        copyCell(bits, offset - index * pageBytes, space.bytes, CELLS + cell * cellBytes, cellBytes);
      }
      kernel.testCells(GUEST_PARAMS, CELLS, HASHES, 1, RESULTS, WORK);
      if (space.bytes[RESULTS]) return true;
    }
    return false;
  }
}
