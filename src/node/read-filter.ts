import { open } from "node:fs/promises";
import { type AnyFilter, fromBytes, restoreFilter } from "../filters/load.js";
import { describerOf } from "../format/descriptions/index.js";
import { checkKind, decodeHeader, MAX_HEADER_BYTES } from "../format/header.js";
import { MAX_SPAN_FILE_BYTES, spansOf } from "../format/pages.js";
import { Loaded } from "../format/read.js";
import type { LoadOptions } from "../types.js";
import { readAt } from "./file-io.js";

export async function readFilter(path: string, options: LoadOptions): Promise<AnyFilter> {
  const file = await open(path);
  try {
    const stats = await file.stat();
    // A pipe has no length to hold the header against.
    if (stats.isFIFO()) return fromBytes(await file.readFile(), options);

    const buffer = new Uint8Array(Math.min(MAX_SPAN_FILE_BYTES, stats.size + 1));
    const header = decodeHeader(await readAt(file, buffer.subarray(0, MAX_HEADER_BYTES), 0));
    checkKind(header, options.kind);
    const loaded = new Loaded(header, describerOf(header.kind), stats.size);
    for (const span of spansOf(loaded.body)) {
      loaded.take(span, await readAt(file, buffer.subarray(0, span.fileLength), span.fileOffset));
    }
    return restoreFilter(loaded, options);
  } finally {
    await file.close();
  }
}
