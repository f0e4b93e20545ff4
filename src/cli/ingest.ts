// Brings every key of the inputs to a filter or a spool: large lists on threads, and all else through the readers.

import { open } from "node:fs/promises";
import { resolve } from "node:path";
import type { LineFileOptions } from "../node/bulk/index.js";
import { hashStaged } from "../staging/hashing.js";
import type { Sink } from "../staging/key.js";
import type { Writable } from "./files/load.js";
import { checkHead, HEAD_BYTES, isGzip, isVerbatim } from "./input/decode.js";
import { eachSource, extensionOf, formatNameOf, readSource } from "./input/read.js";
import type { InputFlags } from "./input/records.js";
import type { Source } from "./input/source.js";
import { blame, codeOf, warn } from "./messages.js";

const BULK_BYTES = 0x100000;

export interface IngestFlags extends InputFlags {
  threads?: number;
}

export interface Destination {
  sink: Sink;
  addLineFile(path: string, options: LineFileOptions): Promise<unknown>;
}

export function destinationOf(filter: Writable): Destination {
  return {
    sink(count, starts) {
      filter.prepare();
      hashStaged(filter, count, starts);
      filter.insertBatch(count);
    },
    addLineFile: async (path, options) => (await import("../node/bulk/index.js")).addLineFile(filter, path, options),
  };
}

async function isLargeList(source: Source, flags: InputFlags): Promise<boolean> {
  const { path, stats } = source;
  if (path === "-" || !stats.isFile() || stats.size < BULK_BYTES) return false;
  if (formatNameOf(source, flags) !== "lines" || !isVerbatim(flags.encoding)) return false;
  const file = await open(path);
  const { buffer: head } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  if (isGzip(path, head)) return false;
  checkHead(head, flags.encoding);
  // The library takes these bytes for a UTF-16 mark, also where they are raw.
  return head[0] < 0xfe;
}

/** Returns how many keys there were, repeats included. */
export async function ingest(sources: Source[], flags: IngestFlags, destination: Destination): Promise<number> {
  let keys = 0;
  await eachSource(sources, true, async (source, onBytes) => {
    if (/^(jsonl|ndjson)$/.test(extensionOf(source)) && flags.field === undefined && !flags.lines) {
      warn(`${source.name}: each whole line is a key; choose a field with --field, or say so with --lines`);
    }
    if (!(await isLargeList(source, flags).catch(blame(source.name)))) {
      const take: Sink = (count, starts) => {
        keys += count;
        destination.sink(count, starts);
      };
      return readSource(source, flags, { take }, { onBytes });
    }

    const before = keys;
    try {
      await destination.addLineFile(resolve(source.path), {
        threads: flags.threads,
        requireUtf8: flags.encoding !== "binary",
        onProgress(done) {
          keys = before + done.keys;
          onBytes(done.bytes);
        },
      });
    } catch (error) {
      // Threads do not count lines, so read the file again to find the one at fault.
      const isBadLine = codeOf(error) === "UNSUPPORTED_ENCODING" || codeOf(error) === "LINE_TOO_LONG";
      if (isBadLine) await readSource(source, flags, { take() {} });
      blame(source.name)(error);
    }
  });
  return keys;
}
