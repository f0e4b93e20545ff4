import { FilterError } from "../errors.js";
import { allocate } from "../kernel/memory.js";
import { clearsOf } from "./kernel.js";
import { SharedStore } from "./shared-store.js";

/** Shared bits as one save sees them. They may gain keys while it runs, but it must not miss that they lost some. */
export class SavedStore extends SharedStore {
  private readonly clears = clearsOf(this.memory);
  private readonly clearsAtStart = Atomics.load(this.clears, 0);
  private kept?: Uint8Array;

  /** Takes a private copy, since this thread is about to clear the bits. */
  keep(): void {
    if (this.kept) return;
    const copy = allocate(this.layout.byteLength, () => this.view().slice());
    if (!this.wasCleared()) this.kept = copy;
  }

  override view(): Uint8Array {
    return this.kept ?? super.view();
  }

  override copyOut(at: number, address: number, length?: number, bytes?: Uint8Array): number {
    const copied = super.copyOut(at, address, length, bytes);
    if (!this.kept && this.wasCleared()) {
      throw new FilterError("CHANGED", "The filter was cleared through another handle while it was being copied");
    }
    return copied;
  }

  private wasCleared(): boolean {
    return Atomics.load(this.clears, 0) !== this.clearsAtStart;
  }
}
