import type { AnyFilter } from "../../filters/load.js";
import { createFilter, type FilterFlags, optionsFrom } from "../create.js";
import { Target } from "../files/target.js";
import { warnIfOverfull } from "../fullness.js";
import { destinationOf, type IngestFlags, ingest } from "../ingest.js";
import { findSources, type Source } from "../input/source.js";
import { summarize, warn } from "../messages.js";
import { Progress } from "../progress.js";
import { handleSignals } from "../signals.js";
import { counted, elapsed, formatCount, formatRate, formatSize } from "../units.js";

export interface BuildFlags extends FilterFlags, IngestFlags {
  output: string;
}

interface Built {
  filter: AnyFilter;
  keys: number;
}

async function buildSized(sources: Source[], flags: BuildFlags): Promise<Built> {
  const filter = createFilter(flags);
  return { filter, keys: await ingest(sources, flags, destinationOf(filter)) };
}

/** Keeps the hashes on disk until the distinct ones are counted. */
async function buildToFit(sources: Source[], flags: BuildFlags): Promise<Built> {
  const { HashSpool } = await import("../../node/bulk/index.js");
  // The keys may come only once, so a wrong option must fail before they do.
  const spool = await HashSpool.open(createFilter({ ...flags, capacity: 1 }));
  try {
    const keys = await ingest(sources, flags, spool);
    const progress = new Progress("filling", keys, (count) => `${formatCount(count)} keys`);
    const filter = await spool.build(
      { ...optionsFrom(flags), capacity: spool.capacity(), layout: flags.layout },
      { threads: flags.threads, onProgress: (done) => progress.update(done.keys) },
    );
    return { filter, keys };
  } finally {
    await spool.close();
  }
}

export async function build(paths: string[], flags: BuildFlags): Promise<void> {
  handleSignals();
  const sources = findSources(paths);
  const target = await Target.claim(flags.output, sources);
  const { filter, keys } = await (flags.capacity === undefined ? buildToFit : buildSized)(sources, flags);
  await target.replace(filter);

  if (keys === 0 && flags.capacity === undefined) warn(`the input has no keys, so ${flags.output} is empty`);
  const { estimatedCount, byteLength, estimatedErrorRate } = warnIfOverfull(flags.output, filter);
  summarize(
    `built ${flags.output} from ${counted(keys, "key")} (about ${formatCount(Math.min(keys, estimatedCount))} ` +
      `distinct) in ${elapsed()}: ${formatSize(byteLength)}, rate ${formatRate(estimatedErrorRate)}`,
  );
}
