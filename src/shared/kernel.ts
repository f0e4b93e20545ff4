// A filter's shared memory: its layout at PARAMS, a count of clears, and its bits at BITS.

import peerBinary from "../../build/peer.wasm";
import sharedBinary from "../../build/shared.wasm";
import { tagOf } from "../arguments.js";
import { BITS, HASHES, PARAMS, RESULTS } from "../kernel/addresses.js";
import type { Probe } from "../kernel/core.js";
import { allocate, wasmPages } from "../kernel/memory.js";
import { WasmModule } from "../kernel/wasm-module.js";
import { workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";

const CLEARS = 0x80;

/** The exports of assembly/modules/shared.ts. */
export interface SharedKernel {
  probeShared(params: number, bits: number, hashes: number, count: number, out: number, write: boolean): number;
  combineShared(target: number, source: number, length: number, intersect: boolean): void;
  insert: Probe;
  insertTray(params: number, bits: number, tray: number, count: number): number;
}

const peer = /* @__PURE__ */ new WasmModule<WebAssembly.ModuleImports>(peerBinary);
const shared = /* @__PURE__ */ new WasmModule<SharedKernel>(sharedBinary);

/** The kernel on `memory`, linked to this thread's workspace. */
export function sharedKernel(memory: WebAssembly.Memory): SharedKernel {
  return shared.on(memory, { peer: peer.on(workspace().memory) });
}

/** Tests the `count` hashes at HASHES in the workspace, or with `write` adds them, and fills RESULTS there. */
export function probeShared(kernel: SharedKernel, count: number, write: boolean): number {
  return kernel.probeShared(PARAMS, BITS, HASHES, count, RESULTS, write);
}

export function createSharedMemory({ byteLength, params }: Layout): WebAssembly.Memory {
  // The workspace comes first, so that it never finds the engine out of memories.
  workspace();
  const pages = wasmPages(BITS + byteLength);
  const memory = allocate(byteLength, () => new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true }));
  new Uint32Array(memory.buffer, PARAMS, params.length).set(params);
  return memory;
}

/** One word, which counts the calls of `clear`. */
export function clearsOf(memory: WebAssembly.Memory): Int32Array {
  return new Int32Array(memory.buffer, CLEARS, 1);
}

/** Whether `createSharedMemory` made `memory` for this layout. */
export function holdsLayout({ buffer }: WebAssembly.Memory, { byteLength, params }: Layout): boolean {
  return (
    tagOf(buffer) === "SharedArrayBuffer" &&
    wasmPages(buffer.byteLength) === wasmPages(BITS + byteLength) &&
    new Uint32Array(buffer, PARAMS, params.length).every((word, at) => word === params[at])
  );
}
