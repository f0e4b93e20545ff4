import { CHUNK_BYTES, SPARE, TEXT } from "../kernel/addresses.js";
import type { Probe, Probes } from "../kernel/core.js";
import { workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";

/** A kernel on a memory that has the store's bits at BITS and its layout at PARAMS. */
export interface Seat {
  readonly kernel: Probes;
  /** A view of KEY in that memory. */
  readonly key: Uint8Array;
}

export function probeNamed(kernel: Probes, name: string): Probe {
  return (kernel as unknown as Record<string, Probe>)[name];
}

/** One array of bits in this process, and the way from a batch of hashes to the kernel that probes it. */
export abstract class Store {
  /** Set while a single key can be hashed and probed in one call. */
  seat: Seat | undefined = undefined;
  /** How many saves are reading these bits. */
  readers = 0;

  constructor(readonly layout: Layout) {}

  /** Runs the kernel's probe `name` on the `count` hashes at HASHES in the workspace, and fills RESULTS there. */
  abstract run(name: string, count: number): number;

  /** The bits, to read or write until a filter is next called. */
  abstract view(): Uint8Array;

  /** ORs in the bits of a store with the same layout, or with `intersect` ANDs them. */
  combine(other: Store, intersect: boolean): void {
    for (let at = 0; at < this.layout.byteLength; at += CHUNK_BYTES) {
      const { kernel, bytes } = workspace();
      const length = other.copyOut(at, SPARE, CHUNK_BYTES, bytes);
      this.copyOut(at, TEXT);
      kernel.combine(TEXT, SPARE, length, intersect);
      this.view().set(bytes.subarray(TEXT, TEXT + length), at);
    }
  }

  countBits(): number {
    let count = 0;
    for (let at = 0; at < this.layout.byteLength; at += CHUNK_BYTES) {
      count += workspace().kernel.countBits(TEXT, this.copyOut(at, TEXT));
    }
    return count;
  }

  /**
   * Copies up to `length` bytes from offset `at` to an address in the workspace, and returns how many there were.
   * Give `bytes` for a filter that the user passed in: it may be from another copy of the package, with another workspace.
   */
  copyOut(at: number, address: number, length = CHUNK_BYTES, bytes = workspace().bytes): number {
    const chunk = this.view().subarray(at, at + length);
    bytes.set(chunk, address);
    return chunk.length;
  }
}
