// The one memory in which all filters stage and hash their keys, and on which small filters borrow a kernel.

import { CHUNK_BYTES, KEY, KEY_BYTES, TEXT, WORKSPACE_BYTES } from "./addresses.js";
import { type Core, core } from "./core.js";
import { allocate, createMemory, wasmPages } from "./memory.js";

const MAX_WORKSPACE_BYTES = 2 ** 27;

export class Workspace {
  readonly memory: WebAssembly.Memory = createMemory(WORKSPACE_BYTES, MAX_WORKSPACE_BYTES);
  readonly kernel: Core = core.on(this.memory);
  // `reserve` replaces these views: do not keep one across a call that may use the workspace.
  declare bytes: Uint8Array;
  declare words: Uint32Array;
  declare doubles: Float64Array;
  declare key: Uint8Array;
  declare text: Uint8Array;

  constructor() {
    this.renewViews();
  }

  /** Makes the memory reach at least to the address `end`. */
  reserve(end: number): void {
    const size = this.bytes.length;
    if (end <= size) return;
    // Growing is slow, so it at least doubles.
    const wanted = Math.max(end, Math.min(2 * size, MAX_WORKSPACE_BYTES));
    allocate(wanted, () => this.memory.grow(wasmPages(wanted - size)));
    this.renewViews();
  }

  private renewViews(): void {
    const { buffer } = this.memory;
    this.bytes = new Uint8Array(buffer);
    this.words = new Uint32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.key = new Uint8Array(buffer, KEY, KEY_BYTES);
    this.text = new Uint8Array(buffer, TEXT, CHUNK_BYTES);
  }
}

let common: Workspace | undefined;
let pending: (() => void) | undefined;

/**
 * A bulk call keeps keys in the workspace while the user's iterator runs, and that may call into a filter. `finish`
 * is then called first, so the staged keys survive and take effect in order.
 */
export function setPending(finish: (() => void) | undefined): void {
  pending = finish;
}

/** Call before reading or changing a filter, unless `workspace` is called. */
export function settle(): void {
  if (pending !== undefined) pending();
}

/** The workspace, free to use until user code runs. */
export function workspace(): Workspace {
  settle();
  common ??= new Workspace();
  return common;
}
