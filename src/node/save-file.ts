import type { FileHandle } from "node:fs/promises";
import { wrongType } from "../arguments.js";
import type { BaseFilter } from "../filters/base.js";
import { pause } from "../filters/ingest.js";
import { encodeHeader } from "../format/header.js";
import { MAX_SPAN_FILE_BYTES, spansOf } from "../format/pages.js";
import { bodyOfContents, type Contents, reseal, Sealer } from "../format/write.js";
import type { Filter } from "../types.js";
import { readAt, writeAt } from "./file-io.js";
import { absolutePath } from "./path.js";
import { replaceFile } from "./replace-file.js";

const SPANS_PER_PAUSE = 16;

async function writeContents(file: FileHandle, contents: Contents): Promise<void> {
  const body = bodyOfContents(contents);
  const buffer = new Uint8Array(Math.min(MAX_SPAN_FILE_BYTES, body.fileBytes));

  // Each page's checksum holds the content id, which is known only after a pass over all of them.
  const rehearsal = new Sealer(contents, 0n);
  let spans = 0;
  for (const span of spansOf(body)) {
    rehearsal.seal(span);
    if (++spans % SPANS_PER_PAUSE === 0) await pause();
  }

  const sealer = new Sealer(contents, rehearsal.contentId);
  for (const span of spansOf(body)) {
    buffer.set(sealer.seal(span));
    await writeAt(file, buffer.subarray(0, span.fileLength), span.fileOffset);
  }

  // Keys came in meanwhile, so these bits need their own id, or a reader could mix them with another file's.
  const change = sealer.contentId ^ rehearsal.contentId;
  for (const span of change ? spansOf(body) : []) {
    const sealed = await readAt(file, buffer.subarray(0, span.fileLength), span.fileOffset);
    reseal(span, sealed, change);
    await writeAt(file, sealed, span.fileOffset);
  }
  await writeAt(file, encodeHeader({ ...contents, contentId: sealer.contentId }), 0);
}

/**
 * Saves a filter through a temporary file, so a failure leaves the old file whole. It makes no second copy in memory.
 * The filter may be used meanwhile: the file holds every key added before the call, and the metadata as it was then.
 */
export async function saveFile(filter: Filter, path: string | URL): Promise<void> {
  if (!(filter as Partial<BaseFilter>)?.contents) throw wrongType("filter", "a bloomery filter", filter);
  const target = absolutePath(path);
  const contents = (filter as BaseFilter).contents();
  for (const store of contents.stores) store.readers++;
  try {
    await replaceFile(target, (file) => writeContents(file, contents));
  } finally {
    for (const store of contents.stores) store.readers--;
  }
}
