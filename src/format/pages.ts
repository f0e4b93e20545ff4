// The body of a file: one region for each array of bits, cut into pages that are each followed by a checksum.

import { corrupt } from "../errors.js";
import { CHUNK_BYTES, SPARE, TEXT } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { type Header, headerBytes } from "./header.js";

export const CHECKSUM_BYTES = 8;
/** The most that a span of `spansOf` takes in a file: pages have 64 bytes at least. */
export const MAX_SPAN_FILE_BYTES = 0x48000;

export interface Region {
  readonly layout: Layout;
  /** Pages are numbered across all regions. */
  readonly firstPage: number;
  readonly pages: number;
  readonly fileOffset: number;
}

export interface Body {
  readonly regions: readonly Region[];
  readonly fileBytes: number;
}

/** Neighbouring pages of one region: where their bits lie in it, and where they lie in the file. */
export interface Span {
  readonly region: number;
  readonly firstPage: number;
  readonly pageBytes: number;
  readonly offset: number;
  readonly length: number;
  readonly fileOffset: number;
  readonly fileLength: number;
}

export function bodyOf(header: Pick<Header, "description" | "metadata">, layouts: readonly Layout[]): Body {
  let firstPage = 0;
  let fileOffset = headerBytes(header);
  const regions = layouts.map((layout) => {
    const pages = Math.ceil(layout.byteLength / layout.pageBytes);
    const region = { layout, firstPage, pages, fileOffset };
    firstPage += pages;
    fileOffset += layout.byteLength + pages * CHECKSUM_BYTES;
    return region;
  });
  return { regions, fileBytes: fileOffset };
}

export function checkLength(body: Body, actual: number): void {
  if (actual !== body.fileBytes) throw corrupt(`it has ${actual} bytes, but its header describes ${body.fileBytes}`);
}

/** Up to `count` pages of a region, from its `first`. */
export function spanOf(body: Body, region: number, first: number, count: number): Span {
  const { layout, firstPage, pages, fileOffset } = body.regions[region];
  const { pageBytes } = layout;
  const offset = first * pageBytes;
  const length = Math.min(count * pageBytes, layout.byteLength - offset);
  return {
    region,
    firstPage: firstPage + first,
    pageBytes,
    offset,
    length,
    fileOffset: fileOffset + offset + first * CHECKSUM_BYTES,
    fileLength: length + Math.min(count, pages - first) * CHECKSUM_BYTES,
  };
}

/** The whole body in order, in spans that fit the workspace. */
export function* spansOf(body: Body): Generator<Span> {
  for (const [region, { layout, pages }] of body.regions.entries()) {
    const step = Math.floor(CHUNK_BYTES / layout.pageBytes);
    for (let first = 0; first < pages; first += step) yield spanOf(body, region, first, step);
  }
}

/** Verifies a span of at most CHUNK_BYTES as read from the file. Returns its bits, as a view of the workspace. */
export function openSpan(span: Span, fileBytes: Uint8Array, contentId: bigint): Uint8Array {
  if (fileBytes.length !== span.fileLength) throw corrupt(`it is cut at ${span.fileOffset + fileBytes.length} bytes`);
  const { bytes, kernel } = workspace();
  bytes.set(fileBytes, SPARE);
  const damaged = kernel.openPages(SPARE, span.length, span.pageBytes, span.firstPage, contentId, TEXT);
  if (damaged >= 0) throw corrupt(`page ${span.firstPage + damaged} fails its checksum`);
  return bytes.subarray(TEXT, TEXT + span.length);
}
