// Warns of a filter that holds far more keys than it was sized for.

import type { FilterStats } from "../types.js";
import { warn } from "./messages.js";
import { formatCount, formatRate } from "./units.js";

/** At 1%, a tenth over the capacity raises the rate by half. */
export const WELL_PAST = 1.1;

/** The keys that the capacity is about: for a windowed filter, those of its fullest window. */
export function loadOf(stats: FilterStats & { estimatedWindowCount?: number }): number {
  return stats.estimatedWindowCount ?? stats.estimatedCount;
}

export function isOverfull(stats: FilterStats): boolean {
  return stats.overCapacity && loadOf(stats) > stats.capacity * WELL_PAST;
}

export function overfullWarning(name: string, stats: FilterStats): string {
  const count = stats.estimatedErrorRate < 1 ? `about ${formatCount(loadOf(stats))}` : "too many";
  return (
    `${name} holds ${count} keys, well past its capacity of ${formatCount(stats.capacity)}: expect a false-positive ` +
    `rate of ${formatRate(stats.estimatedErrorRate)}, not ${formatRate(stats.errorRate)}`
  );
}

export function warnIfOverfull(name: string, stats: FilterStats): FilterStats {
  if (isOverfull(stats)) warn(`${overfullWarning(name, stats)}; rebuild it with a larger -n`);
  return stats;
}
