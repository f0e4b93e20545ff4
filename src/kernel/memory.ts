import { FilterError } from "../errors.js";
import { WASM_PAGE_BYTES } from "./addresses.js";

/** Runs an allocation, whose failure each engine reports in its own way. */
export function allocate<T>(byteLength: number, make: () => T): T {
  try {
    return make();
  } catch (cause) {
    throw new FilterError("OUT_OF_MEMORY", `Could not allocate ${byteLength} bytes`, { cause });
  }
}

export function wasmPages(byteLength: number): number {
  return Math.ceil(byteLength / WASM_PAGE_BYTES);
}

export function createMemory(byteLength: number, maxBytes = byteLength): WebAssembly.Memory {
  const limits = { initial: wasmPages(byteLength), maximum: wasmPages(maxBytes) };
  return allocate(byteLength, () => new WebAssembly.Memory(limits));
}
