import { FuseFilter } from "../../filters/fuse.js";
import { pause } from "../../filters/ingest.js";
import type { AnyFilter } from "../../filters/load.js";
import { allocate } from "../../kernel/memory.js";
import type { HashSpool } from "../../node/bulk/index.js";
import { MAX_FUSE_KEYS } from "../../sizing/fuse.js";
import { stageHashes } from "../../staging/hashing.js";
import type { FilterKind } from "../../types.js";
import { checkFlagsSuit, createFilter, type FilterFlags, optionsFrom } from "../create.js";
import type { Writable } from "../files/load.js";
import { Target } from "../files/target.js";
import { warnIfOverfull } from "../fullness.js";
import { destinationOf, type IngestFlags, ingest, mayUseThreads } from "../ingest.js";
import { findSources, type Source } from "../input/source.js";
import { CommandError, summarize, warn } from "../messages.js";
import { Progress } from "../progress.js";
import { handleSignals } from "../signals.js";
import { counted, elapsed, formatCount, formatRate, formatSize } from "../units.js";

export interface BuildFlags extends FilterFlags, IngestFlags {
  kind?: FilterKind;
  output: string;
}

interface Built {
  filter: AnyFilter;
  keys: number;
}

async function buildAsRead(kind: Writable["kind"], sources: Source[], flags: BuildFlags): Promise<Built> {
  const filter =
    kind === "bloom" && flags.threads !== 1 && sources.some((source) => mayUseThreads(source, flags))
      ? (await import("../../node/bulk/index.js")).createBulkFilter({
          ...optionsFrom(flags),
          capacity: flags.capacity as number,
        })
      : createFilter(kind, flags);
  return { filter, keys: await ingest(sources, flags, destinationOf(filter)) };
}

async function fillFrom(spool: HashSpool, kind: FilterKind, flags: BuildFlags): Promise<AnyFilter> {
  const progress = new Progress("filling", spool.keys, (count) => `${formatCount(count)} keys`);
  const eachBatch = async (take: (hashes: BigUint64Array, first: number) => void) => {
    let done = 0;
    for await (const hashes of spool.hashes()) {
      take(hashes, done);
      done += hashes.length;
      progress.update(done);
      await pause();
    }
  };

  if (kind === "fuse") {
    if (spool.keys > MAX_FUSE_KEYS) {
      throw new CommandError(
        `a fuse filter takes at most ${formatCount(MAX_FUSE_KEYS)} keys with their repeats, got ${formatCount(spool.keys)}`,
      );
    }
    const all = allocate(spool.keys * 8, () => new BigUint64Array(spool.keys));
    await eachBatch((hashes, first) => all.set(hashes, first));
    return FuseFilter.fromHashes(all, optionsFrom(flags));
  }
  const capacity = spool.capacity();
  if (kind === "bloom") {
    return spool.build(
      { ...optionsFrom(flags), capacity },
      { threads: flags.threads, onProgress: ({ keys }) => progress.update(keys) },
    );
  }
  const filter = createFilter(kind, { ...flags, capacity });
  await eachBatch((hashes) => {
    filter.prepare();
    stageHashes(hashes, (count) => filter.insertBatch(count));
  });
  return filter;
}

/** Keeps the hashes on disk until the distinct ones are counted. */
async function buildToFit(kind: FilterKind, sources: Source[], flags: BuildFlags): Promise<Built> {
  // The keys may come only once, so a wrong option must fail before they do.
  const trial =
    kind === "fuse" ? FuseFilter.from([], optionsFrom(flags)) : createFilter(kind, { ...flags, capacity: 1 });
  const spool = await (await import("../../node/bulk/index.js")).HashSpool.open(trial);
  try {
    const keys = await ingest(sources, flags, spool);
    return { filter: await fillFrom(spool, kind, flags), keys };
  } finally {
    await spool.close();
  }
}

export async function build(paths: string[], flags: BuildFlags): Promise<void> {
  const { kind = flags.window === undefined ? "bloom" : "windowed", output } = flags;
  checkFlagsSuit(kind, flags);
  handleSignals();
  const sources = findSources(paths);
  const target = await Target.claim(output, sources);
  const isSized = kind !== "fuse" && (kind === "scalable" || flags.capacity !== undefined);
  const { filter, keys } = await (isSized ? buildAsRead(kind, sources, flags) : buildToFit(kind, sources, flags));
  await target.replace(filter);

  if (keys === 0 && !isSized) warn(`the input has no keys, so ${output} is empty`);
  const { estimatedCount, byteLength, estimatedErrorRate } = warnIfOverfull(output, filter.stats());
  summarize(
    `built ${output} from ${counted(keys, "key")} (about ${formatCount(Math.min(keys, estimatedCount))} distinct) ` +
      `in ${elapsed()}: ${formatSize(byteLength)}, rate ${formatRate(estimatedErrorRate)}`,
  );
}
