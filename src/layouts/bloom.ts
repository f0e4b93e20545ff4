// The two layouts of a plain Bloom filter. assembly/blocked.ts and assembly/classic.ts say where a key's bits go.

import { core } from "../kernel/core.js";
import { type BloomGeometry, bytesOf } from "../sizing/geometry.js";
import type { Layout } from "./layout.js";

export function bloomLayout(geometry: BloomGeometry): Layout {
  const byteLength = bytesOf(geometry);
  if (geometry.layout === "classic") {
    const { bits, hashes } = geometry;
    const params = [1, hashes, bits >>> 0, Math.floor(bits / 2 ** 32)];
    return { byteLength, pageBytes: 4096, cellBytes: 1, cellsPerKey: hashes, params, module: core };
  }
  const { sections, blocks, pages } = geometry;
  const params = [0, sections, blocks, pages];
  return { byteLength, pageBytes: byteLength / pages, cellBytes: 64, cellsPerKey: sections, params, module: core };
}
