// The layers of a scalable filter. Layer i may spend (1 - r) · r^i of the rate, so any number of them stay within it.

import { FilterError } from "../errors.js";
import { power } from "./math.js";
import { partShape } from "./part.js";
import type { BloomShape } from "./size.js";

export const DEFAULT_INITIAL_CAPACITY = 65_536;
/** As many as a header holds beside the largest metadata. */
export const MAX_LAYERS = 60;

// Each layer costs 0.22 bits a key more than the one before; at 0.5 it would be 1.44, and the last layer is the largest.
const TIGHTENING = 0.9;
// Layers stop doubling here, where they still fit in one wasm memory at 64 bits a key.
const MAX_DOUBLED_CAPACITY = 0x20000000;

export function layerShape(capacity: number, errorRate: number, index: number): BloomShape {
  return partShape(capacity, errorRate, (1 - TIGHTENING) * power(TIGHTENING, index));
}

export function nextLayerShape(layers: readonly BloomShape[], errorRate: number): BloomShape {
  const { capacity } = layers[layers.length - 1];
  const refusal = `The filter cannot grow past ${capacityOf(layers)} keys`;
  if (layers.length === MAX_LAYERS) throw new FilterError("TOO_LARGE", `${refusal}: it has ${MAX_LAYERS} layers`);
  try {
    return layerShape(Math.max(capacity, Math.min(2 * capacity, MAX_DOUBLED_CAPACITY)), errorRate, layers.length);
  } catch (cause) {
    throw new FilterError("TOO_LARGE", `${refusal} and keep a rate of ${errorRate} with 64-bit hashes`, { cause });
  }
}

export function capacityOf(layers: readonly BloomShape[]): number {
  return layers.reduce((sum, layer) => sum + layer.capacity, 0);
}
