// Engines allow few wasm memories (Chromium: 125), so a small filter lives in a plain array and borrows the workspace.
// It either brings just the cells that a batch needs, or moves in whole and runs as fast as a large filter. It moves
// in once bringing cells has cost as much as the move, which is never more than twice the cost of the best choice.

import {
  BITS,
  CHUNK_BYTES,
  GUEST_PARAMS,
  HASHES,
  PARAMS,
  RESULTS,
  SPARE,
  WORK,
  WORK_BYTES,
} from "../kernel/addresses.js";
import type { Probes } from "../kernel/core.js";
import { allocate } from "../kernel/memory.js";
import { type Workspace, workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { probeNamed, Store } from "./store.js";

// Bringing one cell takes about as long as copying this many bytes in bulk.
const CELL_COST_BYTES = 256;

let resident: ArrayStore | undefined;

export class ArrayStore extends Store {
  private readonly words: Uint32Array;
  private spentBytes = 0;

  constructor(layout: Layout) {
    super(layout);
    this.words = allocate(layout.byteLength, () => new Uint32Array(layout.byteLength / 4));
  }

  run(name: string, count: number): number {
    const space = workspace();
    const { byteLength, cellsPerKey, module } = this.layout;
    if (!this.seat) {
      this.spentBytes += (count * cellsPerKey + 4) * CELL_COST_BYTES;
      const kernel = module.on(space.memory);
      if (byteLength > CHUNK_BYTES || this.spentBytes < byteLength + (resident?.layout.byteLength ?? 0)) {
        return this.runOnCells(space, kernel, name, count);
      }
      resident?.moveOut(space);
      resident = this;
      space.words.set(this.layout.params, PARAMS / 4);
      space.words.set(this.words, BITS / 4);
      this.seat = {
        kernel,
        get key() {
          return space.key;
        },
      };
    }
    return probeNamed(this.seat.kernel, name)(PARAMS, BITS, HASHES, count, RESULTS);
  }

  view(): Uint8Array {
    const space = workspace();
    if (this.seat) this.moveOut(space);
    return new Uint8Array(this.words.buffer);
  }

  private moveOut(space: Workspace): void {
    this.words.set(space.words.subarray(BITS / 4, BITS / 4 + this.words.length));
    this.seat = resident = undefined;
    this.spentBytes = 0;
  }

  /** Probes a sparse copy at SPARE, in which only the cells of these keys are real. */
  private runOnCells(space: Workspace, kernel: Probes, name: string, count: number): number {
    const { byteLength, cellsPerKey, params } = this.layout;
    space.reserve(SPARE + byteLength);
    for (let at = 0; at < params.length; at++) space.words[GUEST_PARAMS / 4 + at] = params[at];
    const step = Math.floor(WORK_BYTES / 8 / cellsPerKey);
    let total = 0;
    for (let first = 0; first < count; first += step) {
      const keys = Math.min(step, count - first);
      kernel.locate(GUEST_PARAMS, HASHES + first * 8, keys, WORK, 0);
      this.copyCells(space, keys * cellsPerKey, false);
      total += probeNamed(kernel, name)(GUEST_PARAMS, SPARE, HASHES + first * 8, keys, RESULTS + first);
      if (name !== "test") this.copyCells(space, keys * cellsPerKey, true);
    }
    return total;
  }

  private copyCells({ words, doubles }: Workspace, cells: number, back: boolean): void {
    const own = this.words;
    const cellWords = (this.layout.cellBytes + 3) >> 2;
    for (let cell = 0; cell < cells; cell++) {
      const first = doubles[WORK / 8 + cell] >>> 2;
      if (back) for (let at = first; at < first + cellWords; at++) own[at] = words[SPARE / 4 + at];
      else for (let at = first; at < first + cellWords; at++) words[SPARE / 4 + at] = own[at];
    }
  }
}
