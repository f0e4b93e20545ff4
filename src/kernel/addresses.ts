// Where things lie in linear memory. The workspace and a large filter's own memory agree on the first group.

/** The most keys in one batch. */
export const BATCH = 1024;

export const WASM_PAGE_BYTES = 0x10000;

/** The layout of the bits at BITS: up to 16 words. */
export const PARAMS = 0;
/** The key of a single `add` or `has`, with slack after it for folding case. */
export const KEY = 0x100;
export const KEY_BYTES = 0xe00;
/** One byte for each key of a batch. */
export const RESULTS = 0x1000;
/** 8 bytes for each key of a batch, and room for 16. */
export const HASHES = 0x2000;
// At 0x8400 lies the list of probes of assembly/batch.ts: 3 KiB that any `insert` or `test` overwrites.
/** A filter's bits. In the workspace, those of the small filter that was busiest lately. */
export const BITS = 0x10000;

// The rest is in the workspace only.

/** The layout of bits that are not at BITS. */
export const GUEST_PARAMS = 0x40;
/** Where each staged key starts and ends, as 32-bit offsets from TEXT. */
export const STARTS = 0x6000;
export const ENDS = 0x7200;
/** In place of STARTS for keys that lie back to back: a word that is always 0, and then ENDS. */
export const JOINED_STARTS = 0x71fc;
/** Scratch for one kernel call. */
export const WORK = 0x9000;
export const WORK_BYTES = 0x7000;

/** The size of BITS and of TEXT in the workspace, and of the pieces in which bitmaps pass through it. */
export const CHUNK_BYTES = 0x40000;
/** Staged keys. One long key runs on into SPARE. */
export const TEXT = 0x50000;
/** Free between calls, up to the end of the memory. `reserve` makes more of it. */
export const SPARE = 0x91000;
export const WORKSPACE_BYTES = 0xe0000;
