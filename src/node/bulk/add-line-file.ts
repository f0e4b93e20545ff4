import { BaseWritableFilter } from "../../filters/writable.js";
import { SharedStore } from "../../shared/shared-store.js";
import type { WritableFilter } from "../../types.js";
import { readChunks } from "../read-chunks.js";
import { Crew } from "./crew.js";
import type { Outcome, Target } from "./job.js";
import { type LineFileOptions, readLineFile } from "./line-file.js";
import { LockedStore } from "./locked-store.js";

/** The way into the filter's bits for every thread, if there is one. */
function targetOf(filter: BaseWritableFilter): Target | undefined {
  const { store } = filter as { store?: unknown };
  if (store instanceof LockedStore) return store.target();
  // Other threads' `add` takes no lock, and a plain store could undo it.
  if (store instanceof SharedStore) return { type: "atomic", memory: store.memory };
}

/** Adds each line of a text file, with threads where they help. Returns how many were new. */
export async function addLineFile(
  filter: WritableFilter,
  path: string,
  options: LineFileOptions = {},
): Promise<number> {
  // A filter from another copy of the package has another workspace, so hashes cannot be handed to it.
  if (!(filter instanceof BaseWritableFilter)) return filter.addLinesAsync(readChunks(path), options);
  return readLineFile(path, filter, options, {
    stream: (chunks) => filter.addLinesAsync(chunks, options),
    async tasks(source) {
      const target = targetOf(filter);
      const crew = new Crew();
      let outcomes: Outcome[];
      try {
        const threads = crew.hire(source, options, !target);
        outcomes = await (target && threads > 1
          ? crew.run(source, target, threads, options)
          : crew.feed(source, filter, threads, options));
      } finally {
        await crew.dismiss();
      }
      return outcomes.reduce((sum, { added }) => sum + added, 0);
    },
  });
}
