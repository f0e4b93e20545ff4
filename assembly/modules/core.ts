// Staging, hashing, checksums and the plain Bloom filter.

export { insert, test } from "../batch";
export { combine, countBits } from "../bitmap";
export { locate, probeKey, testCells } from "../bloom";
export { hashKeys } from "../hash";
export { splitLines } from "../lines";
export { checksum, openPages, sealPages } from "../pages";
export { unitsToBytes, writeDecimals } from "../text";
