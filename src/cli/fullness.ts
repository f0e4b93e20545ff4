// Warns of a filter that holds far more keys than it was sized for.

import type { Filter, FilterStats } from "../types.js";
import { warn } from "./messages.js";
import { formatCount, formatRate } from "./units.js";

/** At 1%, a tenth over the capacity raises the rate by half. */
export const WELL_PAST = 1.1;

export function isOverfull({ overCapacity, estimatedCount, capacity }: FilterStats): boolean {
  return overCapacity && estimatedCount > capacity * WELL_PAST;
}

export function overfullWarning(name: string, stats: FilterStats): string {
  const count = stats.estimatedErrorRate < 1 ? `about ${formatCount(stats.estimatedCount)}` : "too many";
  return (
    `${name} holds ${count} keys, well past its capacity of ${formatCount(stats.capacity)}: expect a false-positive ` +
    `rate of ${formatRate(stats.estimatedErrorRate)}, not ${formatRate(stats.errorRate)}`
  );
}

export function warnIfOverfull(name: string, filter: Filter): FilterStats {
  const stats = filter.stats();
  if (isOverfull(stats)) warn(`${overfullWarning(name, stats)}; rebuild it with a larger -n`);
  return stats;
}
