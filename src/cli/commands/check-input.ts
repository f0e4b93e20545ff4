// `check` on the records of files or standard input.

import { isatty } from "node:tty";
import { RESULTS } from "../../kernel/addresses.js";
import { workspace } from "../../kernel/workspace.js";
import { hashStaged } from "../../staging/hashing.js";
import { loadFilter } from "../files/load.js";
import { eachSource, readSource } from "../input/read.js";
import type { Consumer } from "../input/records.js";
import { findSources } from "../input/source.js";
import { CommandError, summarize } from "../messages.js";
import { Printer } from "../output.js";
import { counted, elapsed, formatCount } from "../units.js";
import type { CheckFlags } from "./check.js";

/** Returns the number of matches. */
export async function checkInput(path: string, flags: CheckFlags): Promise<number> {
  const sources = findSources(flags.input ?? []);
  if (path === "-" && sources.some((source) => source.path === "-")) {
    throw new CommandError("the filter and the keys cannot both come from standard input");
  }
  const filter = await loadFilter(path);
  const wanted = !flags.invertMatch;
  const isPrinting = !flags.count && !flags.quiet;
  const printer = new Printer();
  const stop = new AbortController();
  printer.failed.addEventListener("abort", () => stop.abort());
  let read = 0;
  let matches = 0;
  const consumer: Consumer = {
    take(count, starts, records) {
      filter.prepare();
      hashStaged(filter, count, starts);
      const present = filter.testBatch(count);
      const found = wanted ? present : count - present;
      if (isPrinting && found > 0) printer.addChosen(records, count, workspace().bytes.subarray(RESULTS), wanted);
      read += count;
      matches += found;
    },
    takeHeader: isPrinting ? (record, columns) => printer.addHeader(record, columns) : undefined,
    async pause() {
      if (flags.quiet && matches > 0) stop.abort();
      await printer.flush();
    },
  };

  const isWatched = !flags.quiet && !(isPrinting && isatty(1));
  await eachSource(sources, isWatched, (source, onBytes) =>
    readSource(source, flags, consumer, { stop: stop.signal, onBytes }),
  ).finally(() => printer.drain());
  if (isWatched && !flags.count) {
    summarize(
      `${formatCount(matches)} of ${counted(read, "key")} ${wanted ? "may be present" : "are absent"}, in ${elapsed()}`,
    );
  }
  return matches;
}
