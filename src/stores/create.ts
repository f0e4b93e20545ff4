import { FilterError } from "../errors.js";
import { BITS, CHUNK_BYTES } from "../kernel/addresses.js";
import { createMemory } from "../kernel/memory.js";
import { settle, workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";
import { ArrayStore } from "./array-store.js";
import { LinearStore } from "./linear-store.js";
import type { Store } from "./store.js";

/** A wasm memory has 4 GiB, less the 64 KiB in front of the bits. */
export const MAX_STORE_BYTES = 0xffff0000;
// The sparse copy of a larger array would not fit in the workspace.
const MAX_ARRAY_BYTES = 0x4000000;

function tooLarge(byteLength: number): string {
  return `The filter needs ${byteLength} bytes, over the limit of ${MAX_STORE_BYTES} (4 GiB) in memory`;
}

/** For a constructor, where a size past the limit is a wrong argument. */
export function checkFits(layout: Layout): Layout {
  if (layout.byteLength > MAX_STORE_BYTES) throw new RangeError(tooLarge(layout.byteLength));
  return layout;
}

export function createStore(layout: Layout): Store {
  const { byteLength } = layout;
  if (byteLength > MAX_STORE_BYTES) throw new FilterError("TOO_LARGE", tooLarge(byteLength));
  if (byteLength > CHUNK_BYTES) {
    // The workspace comes first, so that it never finds the engine out of memories.
    workspace();
    try {
      return new LinearStore(layout, createMemory(BITS + byteLength));
    } catch (error) {
      if (byteLength > MAX_ARRAY_BYTES) throw error;
    }
  }
  return new ArrayStore(layout);
}

export function copyStore(store: Store): Store {
  const copy = createStore(store.layout);
  copy.view().set(store.view());
  return copy;
}

/** An empty store to use in place of `store`: itself, unless a save still needs its bits. */
export function emptied(store: Store): Store {
  settle();
  if (store.readers > 0) return createStore(store.layout);
  store.view().fill(0);
  return store;
}
