import { checkNumber } from "../arguments.js";
import { checkLoadOptions } from "../format/load-options.js";
import type { FilterKind, LoadOptions } from "../types.js";

/** Options of the calls that read a saved filter a page at a time. */
export interface OpenOptions extends LoadOptions {
  /** The most bytes of verified pages to keep, 4 MiB by default. 0 keeps none, and `Infinity` all. */
  cacheBytes?: number;
}

export interface PagedSettings {
  readonly kind: FilterKind | undefined;
  readonly now: () => number;
  readonly cacheBytes: number;
}

export function checkAmount(name: string, value: unknown): number {
  return checkNumber(name, value, "0 or more", (amount) => amount >= 0);
}

export function pagedSettings(options: OpenOptions): PagedSettings {
  checkLoadOptions(options);
  const { kind, now = () => Date.now(), cacheBytes = 0x400000 } = options;
  return { kind, now, cacheBytes: checkAmount("cacheBytes", cacheBytes) };
}
