import { instantiateSync } from "@assemblyscript/loader";

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** A kernel, compiled on first use. Kernels have no data of their own, so any of them runs on any memory. */
export class WasmModule<Exports> {
  private readonly instances = new WeakMap<WebAssembly.Memory, Exports>();

  constructor(private binary: string | WebAssembly.Module) {}

  /** The kernel's functions, working on `memory`. */
  on(memory: WebAssembly.Memory): Exports {
    let exports = this.instances.get(memory);
    if (!exports) {
      if (typeof this.binary === "string") this.binary = new WebAssembly.Module(fromBase64(this.binary));
      // The loader's own `exports` wrap each function in JavaScript; the instance's are raw.
      exports = instantiateSync(this.binary, { env: { memory } }).instance.exports as Exports;
      this.instances.set(memory, exports);
    }
    return exports;
  }
}
