import { BITS, CHUNK_BYTES, SPARE } from "../kernel/addresses.js";
import { settle, workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { Store } from "../stores/store.js";
import { createSharedMemory, probeShared, type SharedKernel, sharedKernel } from "./kernel.js";

/** A Bloom filter's bits in a memory that threads share. It keeps nothing there for any one thread. */
export class SharedStore extends Store {
  protected readonly kernel: SharedKernel;
  private readonly bits: Uint8Array;

  constructor(
    layout: Layout,
    readonly memory: WebAssembly.Memory = createSharedMemory(layout),
  ) {
    super(layout);
    this.kernel = sharedKernel(memory);
    this.bits = new Uint8Array(memory.buffer, BITS, layout.byteLength);
  }

  run(name: string, count: number): number {
    return probeShared(this.kernel, count, name === "insert");
  }

  view(): Uint8Array {
    settle();
    return this.bits;
  }

  override combine(other: Store, intersect: boolean): void {
    for (let at = 0; at < this.layout.byteLength; at += CHUNK_BYTES) {
      const length = other.copyOut(at, SPARE, CHUNK_BYTES, workspace().bytes);
      this.kernel.combineShared(BITS + at, SPARE, length, intersect);
    }
  }
}
