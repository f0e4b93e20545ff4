// The description of a windowed filter. It has `generations + 1` regions of one geometry, the oldest first.
//
//   0 error rate f64   8 window in ms f64   16 generations f64   24 the newest region's period f64
//   32 a plain filter's description

import { isWindowMs, MAX_GENERATIONS, MAX_TIME_MS, periodAt, type WindowShape } from "../../sizing/windowed.js";
import type { Described } from "../read.js";
import { checkSound, decodeFields, encodeFields, isIntegerIn, isRate } from "./fields.js";

export interface WindowedState extends WindowShape {
  readonly period: number;
}

export function encodeWindowed({ errorRate, windowMs, generations, period, part }: WindowedState): Uint8Array {
  return encodeFields([errorRate, windowMs, generations, period], [part]);
}

export function describeWindowed(bytes: Uint8Array): WindowedState & Described {
  const { numbers, parts } = decodeFields(bytes, 4);
  const [errorRate, windowMs, generations, period] = numbers;
  const [part] = parts;
  const shape = { errorRate, windowMs, generations, part };
  checkSound(parts.length === 1 && isRate(errorRate) && isWindowMs(windowMs));
  checkSound(isIntegerIn(generations, 1, MAX_GENERATIONS));
  checkSound(isIntegerIn(period, periodAt(shape, -MAX_TIME_MS), periodAt(shape, MAX_TIME_MS)));
  return {
    ...shape,
    period,
    capacity: part.capacity,
    layouts: Array(generations + 1).fill(part.layouts[0]),
    // Put this way round, a clock that gives no number forgets nothing.
    isLive: (region, now) => !(periodAt(shape, now) > period + region),
  };
}
