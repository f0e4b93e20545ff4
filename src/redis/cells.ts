// The kernel's part in a call to Redis. Each function leaves nothing in the workspace, which is ours only until the
// next await.

import { GUEST_PARAMS, HASHES, RESULTS, SPARE, WORK } from "../kernel/addresses.js";
import { type Workspace, workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { stageHashes } from "../staging/hashing.js";

/** The workspace with the layout in place, and `bytes` free at SPARE. */
function prepared(layout: Layout, bytes: number): Workspace {
  const space = workspace();
  space.reserve(SPARE + bytes);
  space.words.set(layout.params, GUEST_PARAMS / 4);
  return space;
}

/** The byte offset of each block of each key and, if `withMasks`, the key's bits in that block. */
export function locateCells(layout: Layout, hashes: BigUint64Array, withMasks: boolean) {
  const { cellsPerKey, cellBytes } = layout;
  const cells = hashes.length * cellsPerKey;
  const maskBytes = withMasks ? cellBytes : 0;
  const { kernel, doubles, bytes } = prepared(layout, cells * (maskBytes + 8));
  const offsetsAt = SPARE + cells * maskBytes;
  stageHashes(hashes, (count, first) => {
    const cell = first * cellsPerKey;
    kernel.locate(GUEST_PARAMS, HASHES, count, offsetsAt + cell * 8, withMasks ? SPARE + cell * cellBytes : 0);
  });
  return {
    offsets: doubles.slice(offsetsAt / 8, offsetsAt / 8 + cells),
    masks: Buffer.from(bytes.subarray(SPARE, offsetsAt)),
  };
}

/** Runs `probe` on each batch of hashes, and gathers its results. */
function gather(hashes: BigUint64Array, probe: (count: number, first: number) => void): Uint8Array {
  const answers = new Uint8Array(hashes.length);
  stageHashes(hashes, (count, first) => {
    probe(count, first);
    answers.set(workspace().bytes.subarray(RESULTS, RESULTS + count), first);
  });
  return answers;
}

/** Tests keys against the blocks that `locateCells` named. */
export function testCells(layout: Layout, hashes: BigUint64Array, cells: Uint8Array): Uint8Array {
  const { kernel, bytes } = prepared(layout, cells.length);
  bytes.set(cells, SPARE);
  const keyBytes = layout.cellsPerKey * layout.cellBytes;
  return gather(hashes, (count, first) => {
    kernel.testCells(GUEST_PARAMS, SPARE + first * keyBytes, HASHES, count, RESULTS, WORK);
  });
}

/**
 * Probes a copy of a shard, or an empty one without `bits`, for keys that all lie in it. The `bits` that it returns
 * are a view of the workspace.
 */
export function probeShard(
  layout: Layout,
  probe: "test" | "insert",
  hashes: BigUint64Array,
  { offset, length }: { offset: number; length: number },
  bits?: Uint8Array,
): { answers: Uint8Array; bits: Uint8Array } {
  const { kernel, bytes } = prepared(layout, length);
  const copy = bytes.subarray(SPARE, SPARE + length);
  if (bits) copy.set(bits);
  else copy.fill(0);
  // Where the whole filter would start. Addresses wrap at 32 bits, so this holds past 4 GiB too.
  const start = (SPARE - offset) >>> 0;
  return { answers: gather(hashes, (count) => kernel[probe](GUEST_PARAMS, start, HASHES, count, RESULTS)), bits: copy };
}
