import binary from "../../build/core.wasm";
import { WasmModule } from "./wasm-module.js";

/** Runs on `count` hashes, writes one byte for each to `out`, and returns how many of them are not 0. */
export type Probe = (params: number, bits: number, hashes: number, count: number, out: number) => number;

/** What a kernel exports for the layout that it serves. */
export interface Probes {
  /** 1 for a key that may be present. */
  test: Probe;
  /** 1 for a key that was absent. */
  insert?: Probe;
  /**
   * Writes the byte offset of each cell of each key, as a double. If `masks` is not 0, a plain Bloom filter's kernel
   * also writes there each cell as it would be if it held that key alone.
   */
  locate(params: number, hashes: number, count: number, offsets: number, masks: number): void;
  /** As `test`, on copies of the cells that `locate` named, back to back. `work` has 8 KiB. */
  testCells(params: number, cells: number, hashes: number, count: number, out: number, work: number): void;
  /** Hashes and probes one key, and returns 1 if it was absent. */
  probeKey?(
    params: number,
    bits: number,
    key: number,
    length: number,
    seed: number,
    flags: number,
    write: 0 | 1,
  ): number;
}

/** The exports of assembly/modules/core.ts, where each is explained. */
export interface Core extends Required<Probes> {
  hashKeys(
    text: number,
    starts: number,
    ends: number,
    count: number,
    seed: number,
    flags: number,
    hashes: number,
    work: number,
  ): void;
  splitLines(text: number, from: number, length: number, starts: number, ends: number, limit: number): number;
  unitsToBytes(text: number, length: number, ends: number, count: number): number;
  writeDecimals(values: number, count: number, text: number, starts: number, ends: number): void;
  combine(target: number, source: number, length: number, intersect: boolean): void;
  countBits(bits: number, length: number): number;
  checksum(at: number, length: number): bigint;
  sealPages(
    bits: number,
    length: number,
    pageBytes: number,
    firstPage: number,
    contentId: bigint,
    digest: bigint,
    file: number,
  ): bigint;
  openPages(file: number, length: number, pageBytes: number, firstPage: number, id: bigint, bits: number): number;
}

export const core: WasmModule<Core> = /* @__PURE__ */ new WasmModule(binary);
