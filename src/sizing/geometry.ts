/** `pages` pages of `sections` sections of `blocks` blocks of 64 bytes. */
export interface BlockedGeometry {
  readonly layout: "blocked";
  readonly sections: number;
  readonly blocks: number;
  readonly pages: number;
}

export interface ClassicGeometry {
  readonly layout: "classic";
  readonly bits: number;
  readonly hashes: number;
}

export type BloomGeometry = BlockedGeometry | ClassicGeometry;

export const MAX_PAGE_BLOCKS = 64;
/** More pages would get unequal shares of the hash's top 36 bits. They make 1 TiB. */
export const MAX_PAGES = 0x10000000;
export const MAX_HASHES = 255;

export function bitsOf(geometry: BloomGeometry): number {
  return geometry.layout === "classic" ? geometry.bits : geometry.pages * geometry.sections * geometry.blocks * 512;
}

/** Rounded up to whole SIMD vectors. */
export function bytesOf(geometry: BloomGeometry): number {
  return Math.ceil(bitsOf(geometry) / 128) * 16;
}

/** The bits that one key sets. */
export function hashesOf(geometry: BloomGeometry): number {
  return geometry.layout === "classic" ? geometry.hashes : geometry.sections * 8;
}
