// Time is cut into periods of windowMs / generations, and a windowed filter has an array of bits for the current one
// and for each of the `generations` before it.

import { checkNumber } from "../arguments.js";
import { partShape } from "./part.js";
import type { BloomShape } from "./size.js";

export interface WindowShape {
  readonly errorRate: number;
  readonly windowMs: number;
  readonly generations: number;
  /** The shape of each array. */
  readonly part: BloomShape;
}

export const DEFAULT_GENERATIONS = 4;
export const MAX_GENERATIONS = 60;
/** Over 3,000 years. Times this large, multiplied by the generations, are still exact. */
export const MAX_TIME_MS = 1e14;

/**
 * A burst may put a whole window's keys in one array, so each has the full capacity. Yet half the rate each is enough,
 * however many there are: all but the newest lie within one window and share a geometry, so together they have no bit
 * that one array with `capacity` keys would lack.
 */
export function generationShape(capacity: number, errorRate: number): BloomShape {
  return partShape(capacity, errorRate, 0.5);
}

export function isWindowMs(windowMs: number): boolean {
  return windowMs >= 1 && windowMs <= MAX_TIME_MS;
}

/** Runs the user's clock. One that counts in a smaller unit would make every key look expired. */
export function readTime(now: () => number): number {
  return checkNumber("The result of now()", now(), "milliseconds, within ±10^14", (ms) => Math.abs(ms) <= MAX_TIME_MS);
}

export function periodAt({ windowMs, generations }: WindowShape, now: number): number {
  // Adding 0 turns -0 into 0, which a file would tell apart.
  return Math.floor((now * generations) / windowMs) + 0;
}
