// One foreign array of bits, in the same stores as our own filters.

import { FilterError } from "../errors.js";
import { CHUNK_BYTES, WORK_BYTES } from "../kernel/addresses.js";
import { allocate } from "../kernel/memory.js";
import type { Layout } from "../layouts/layout.js";
import { checkFits, createStore } from "../stores/create.js";
import type { Store } from "../stores/store.js";
import { interop, Walk } from "./kernel.js";

/** The smallest rate that a double can state needs 1,075, but Spark gives more to a few keys in many bits. */
export const MAX_HASHES = 65536;

export interface Shape {
  readonly walk: Walk;
  /** The modulus of positions. */
  readonly bits: number;
  readonly hashes: number;
  /** The bytes in a file, where they are more than `bits` needs. */
  readonly byteLength?: number;
  /** Whether the bits lie in big-endian words of 64. */
  readonly isBigEndian?: boolean;
  readonly salts?: readonly number[];
}

function bytesOf(shape: Shape): number {
  return shape.byteLength ?? Math.ceil(shape.bits / 8);
}

function layoutOf(shape: Shape): Layout {
  const { walk, bits, hashes, isBigEndian, salts = [] } = shape;
  const modulus =
    walk === Walk.CubicFraction ? new Uint32Array(Float64Array.of(bits).buffer) : [bits >>> 0, (bits / 2 ** 32) >>> 0];
  return {
    byteLength: Math.ceil(bytesOf(shape) / 16) * 16,
    pageBytes: 4096,
    cellBytes: 1,
    cellsPerKey: hashes,
    params: [walk, hashes, ...modulus, isBigEndian ? 7 : 0, ...salts],
    module: interop,
    hasWideHashes: true,
  };
}

/** For a constructor, where a size past a limit is a wrong argument. */
export function checkShape(shape: Shape, maxHashes = MAX_HASHES): Shape {
  if (shape.bits < 1) throw new RangeError("This capacity and errorRate give a filter of no bits");
  if (shape.hashes > maxHashes) {
    throw new RangeError(`The filter needs ${shape.hashes} hashes a key, over the limit of ${maxHashes}`);
  }
  checkFits(layoutOf(shape));
  return shape;
}

export class BitArray {
  readonly store: Store;
  readonly byteLength: number;

  constructor(readonly shape: Shape) {
    if (shape.hashes > MAX_HASHES) {
      throw new FilterError(
        "TOO_LARGE",
        `The filter has ${shape.hashes} hashes a key, over the limit of ${MAX_HASHES}`,
      );
    }
    this.byteLength = bytesOf(shape);
    this.store = createStore(layoutOf(shape));
    // A large array without a memory of its own is probed through a list of cells, which must hold one key's.
    if (this.byteLength > CHUNK_BYTES && !this.store.seat && shape.hashes > WORK_BYTES / 8) {
      throw new FilterError("OUT_OF_MEMORY", "Could not allocate a WebAssembly memory");
    }
  }

  /** The bits as a file holds them, to read or write until a filter is next called. */
  view(): Uint8Array {
    return this.store.view().subarray(0, this.byteLength);
  }

  /** The share of the bits that are set. */
  fill(): number {
    return Math.min(1, this.store.countBits() / this.shape.bits);
  }
}

/** A header, and then the bits of each array. */
export function joinFile(header: Uint8Array, arrays: readonly BitArray[]): Uint8Array<ArrayBuffer> {
  const length = arrays.reduce((sum, array) => sum + array.byteLength, header.length);
  const file = allocate(length, () => new Uint8Array(length));
  file.set(header);
  let at = header.length;
  for (const array of arrays) {
    file.set(array.view(), at);
    at += array.byteLength;
  }
  return file;
}
