import { instantiateSync } from "@assemblyscript/loader";

/** The inverse of `inlinedWasm` in scripts/wasm-plugins.mjs. */
function fromLetters(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length / 2);
  for (let at = 0; at < bytes.length; at++)
    bytes[at] = (text.charCodeAt(2 * at) << 4) | (text.charCodeAt(2 * at + 1) & 15);
  return bytes;
}

/** A kernel, compiled on first use. Kernels have no data of their own, so any of them runs on any memory. */
export class WasmModule<Exports> {
  private readonly instances = new WeakMap<WebAssembly.Memory, Exports>();

  constructor(private binary: string | WebAssembly.Module) {}

  /** The kernel's functions, working on `memory`. */
  on(memory: WebAssembly.Memory, imports?: object): Exports {
    let exports = this.instances.get(memory);
    if (!exports) {
      if (typeof this.binary === "string") this.binary = new WebAssembly.Module(fromLetters(this.binary));
      // The loader's own `exports` wrap each function in JavaScript; the instance's are raw.
      exports = instantiateSync(this.binary, { ...imports, env: { memory } }).instance.exports as Exports;
      this.instances.set(memory, exports);
    }
    return exports;
  }
}
