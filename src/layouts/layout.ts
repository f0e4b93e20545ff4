import type { Probes } from "../kernel/core.js";
import type { WasmModule } from "../kernel/wasm-module.js";

/** How one array of bits is arranged. It is all that a store, a file or a paged reader knows about a kind. */
export interface Layout {
  /** A multiple of 16. */
  readonly byteLength: number;
  /** The bytes under one checksum in a file, at most 16 KiB; the last page may be short. No cell spans two pages. */
  readonly pageBytes: number;
  /** A cell is the aligned piece that one probe reads. */
  readonly cellBytes: number;
  readonly cellsPerKey: number;
  /** The 32-bit words that the kernel's probes get as `params`. */
  readonly params: readonly number[];
  /** Whether each key has a second hash, 8 KiB behind its first. */
  readonly hasWideHashes?: boolean;
  readonly module: WasmModule<Probes>;
}
