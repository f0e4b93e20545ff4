// The workspace seats one small store at a time, so the layers or generations of a filter would push each other out
// on every batch. They move instead to the annex, one common memory that holds many. When it is full, all move out.

import { BITS, CHUNK_BYTES, HASHES, RESULTS } from "../kernel/addresses.js";
import type { Probes } from "../kernel/core.js";
import { createMemory } from "../kernel/memory.js";
import { settle, workspace } from "../kernel/workspace.js";
import { copyWords } from "./linear-store.js";
import { probeNamed, Store } from "./store.js";

const ANNEX_BYTES = 0x800000;
// A store's layout lies in front of its bits, which stay aligned to cache lines.
const PARAMS_BYTES = 64;
// Probing one cell from outside takes about as long as copying this many bytes in bulk.
const CELL_COST_BYTES = 256;
const MOVE_COST_BYTES = 0x2000;

class Annex {
  readonly memory: WebAssembly.Memory = createMemory(ANNEX_BYTES);
  readonly words: Uint32Array = new Uint32Array(this.memory.buffer);
  private guests: AnnexStore[] = [];
  private end = BITS;

  /** Returns the address of `byteLength` bytes that are the store's until it is told to move out. */
  admit(store: AnnexStore, byteLength: number): number {
    if (this.end + byteLength > ANNEX_BYTES) {
      for (const guest of this.guests) guest.moveOut();
      this.guests = [];
      this.end = BITS;
    }
    this.guests.push(store);
    this.end += byteLength;
    return this.end - byteLength;
  }
}

let common: Annex | undefined;

interface Room {
  readonly kernel: Probes;
  readonly words: Uint32Array;
  readonly params: number;
  readonly bits: Uint8Array;
}

class AnnexStore extends Store {
  private room: Room | undefined = undefined;
  private spentBytes = 0;

  constructor(private readonly home: Store) {
    super(home.layout);
  }

  run(name: string, count: number): number {
    const { words } = workspace();
    const room = this.room ?? this.moveInIfBusy(count);
    if (!room) return this.home.run(name, count);
    copyWords(words, room.words, HASHES / 4, count * 2);
    const total = probeNamed(room.kernel, name)(room.params, room.params + PARAMS_BYTES, HASHES, count, RESULTS);
    copyWords(room.words, words, RESULTS / 4, (count + 3) >> 2);
    return total;
  }

  view(): Uint8Array {
    settle();
    return this.room?.bits ?? this.home.view();
  }

  moveOut(): void {
    if (this.room) this.home.view().set(this.room.bits);
    this.room = undefined;
  }

  /** Moves in once probing from outside has cost as much as the way in and out. */
  private moveInIfBusy(count: number): Room | undefined {
    const { byteLength, cellsPerKey, module } = this.layout;
    this.spentBytes += (count * cellsPerKey + 4) * CELL_COST_BYTES;
    if (this.spentBytes < 2 * byteLength + MOVE_COST_BYTES) return undefined;
    this.spentBytes = 0;
    try {
      common ??= new Annex();
    } catch {
      // The engine is out of memories. The store works without one, only slower, and does not ask again.
      this.spentBytes = -Infinity;
      return undefined;
    }
    const { memory, words } = common;
    const params = common.admit(this, PARAMS_BYTES + byteLength);
    const bits = new Uint8Array(memory.buffer, params + PARAMS_BYTES, byteLength);
    words.set(this.layout.params, params / 4);
    bits.set(this.home.view());
    this.room = { kernel: module.on(memory), words, params, bits };
    return this.room;
  }
}

/** Use the result in place of a store that is probed in turn with others. */
export function amongOthers(store: Store): Store {
  return store.layout.byteLength > CHUNK_BYTES || store instanceof AnnexStore ? store : new AnnexStore(store);
}
