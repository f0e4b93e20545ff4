import { BATCH, BITS, HASHES, KEY, KEY_BYTES, PARAMS, RESULTS } from "../kernel/addresses.js";
import { settle, workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { probeNamed, type Seat, Store } from "./store.js";

/** Bits in a memory of their own. It never grows, so views never detach, and the collector frees it. */
export class LinearStore extends Store {
  declare seat: Seat;
  private readonly words: Uint32Array;
  private readonly bits: Uint8Array;

  constructor(layout: Layout, memory: WebAssembly.Memory) {
    super(layout);
    this.words = new Uint32Array(memory.buffer, 0, BITS / 4);
    this.words.set(layout.params, PARAMS / 4);
    this.bits = new Uint8Array(memory.buffer, BITS, layout.byteLength);
    this.seat = { kernel: layout.module.on(memory), key: new Uint8Array(memory.buffer, KEY, KEY_BYTES) };
  }

  run(name: string, count: number): number {
    const { words } = workspace();
    copyWords(words, this.words, HASHES / 4, count * 2);
    if (this.layout.hasWideHashes) copyWords(words, this.words, HASHES / 4 + BATCH * 2, count * 2);
    const total = probeNamed(this.seat.kernel, name)(PARAMS, BITS, HASHES, count, RESULTS);
    copyWords(this.words, words, RESULTS / 4, (count + 3) >> 2);
    return total;
  }

  view(): Uint8Array {
    settle();
    return this.bits;
  }
}

export function copyWords(source: Uint32Array, target: Uint32Array, first: number, count: number): void {
  // Making a subarray costs as much as copying some dozens of words.
  if (count > 32) target.set(source.subarray(first, first + count), first);
  else for (let at = first; at < first + count; at++) target[at] = source[at];
}
