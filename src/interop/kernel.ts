import binary from "../../build/interop.wasm";
import { BATCH, ENDS, HASHES, TEXT } from "../kernel/addresses.js";
import type { Probes } from "../kernel/core.js";
import { WasmModule } from "../kernel/wasm-module.js";
import { workspace } from "../kernel/workspace.js";

/** Where each key's second hash lies. The first is at HASHES. */
export const STEPS = HASHES + BATCH * 8;

/** Whose way to hash a key: see assembly/interop/hash.ts. */
export enum Hash {
  Parquet,
  Guava32,
  Guava64,
  Spark1,
  Spark2,
  Redis,
  Bloomfilter,
  BloomFilters,
}

/** How positions follow from the hashes: see assembly/interop/probe.ts. */
export enum Walk {
  Block,
  Cubic,
  CubicFraction,
  Masked,
  Inverted32,
  Inverted64,
  Unsigned,
}

/** The exports of assembly/modules/interop.ts. It lacks `testCells`, which only readers of our own pages call. */
interface Kernel extends Probes {
  hashKeys(
    text: number,
    starts: number,
    ends: number,
    count: number,
    hash: Hash,
    seed: number,
    secondSeed: number,
    hashes: number,
  ): void;
  mayHoldReplacement(text: number, ends: number, count: number): number;
}

export const interop: WasmModule<Kernel> = /* @__PURE__ */ new WasmModule(binary);

/** All that decides the hashes of a key's bytes. */
export interface ForeignHashing {
  readonly hash: Hash;
  readonly seed?: number;
  readonly secondSeed?: number;
}

let kernel: Kernel | undefined;

/** Hashes a batch whose offsets count from the address `text`, and fills HASHES and STEPS. */
export function hashBatch(hashing: ForeignHashing, text: number, count: number, starts: number): void {
  kernel ??= interop.on(workspace().memory);
  kernel.hashKeys(text, starts, ENDS, count, hashing.hash, hashing.seed ?? 0, hashing.secondSeed ?? 0, HASHES);
}

/** False if no key of a staged batch had a lone surrogate, which the staging turns into U+FFFD. */
export function mayHaveLostSurrogates(count: number): boolean {
  return interop.on(workspace().memory).mayHoldReplacement(TEXT, ENDS, count) !== 0;
}
