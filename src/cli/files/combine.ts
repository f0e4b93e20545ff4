import { open } from "node:fs/promises";
import { optionsOf } from "../../filters/base.js";
import { type BloomFilter, checkMergeable } from "../../filters/bloom.js";
import { describeBloom } from "../../format/descriptions/bloom.js";
import { checkKind, decodeHeader, MAX_HEADER_BYTES } from "../../format/header.js";
import { decodeMetadata, type Metadata } from "../../format/metadata.js";
import { bodyOf, checkLength, MAX_SPAN_FILE_BYTES, openSpan, spansOf } from "../../format/pages.js";
import { SPARE, TEXT } from "../../kernel/addresses.js";
import { workspace } from "../../kernel/workspace.js";
import { readAt } from "../../node/file-io.js";

/** ORs or ANDs a saved filter into `filter` a span at a time, with no second one in memory. Returns its metadata. */
export async function combineFile(filter: BloomFilter, path: string, intersect: boolean): Promise<Metadata> {
  const file = await open(path);
  try {
    const buffer = new Uint8Array(MAX_SPAN_FILE_BYTES);
    const header = decodeHeader(await readAt(file, buffer.subarray(0, MAX_HEADER_BYTES), 0));
    checkKind(header, "bloom");
    const shape = describeBloom(header.description);
    const metadata = decodeMetadata(header.metadata);
    checkMergeable(filter, { kind: "bloom", ...optionsOf(header, metadata), shape });
    const body = bodyOf(header, shape.layouts);
    checkLength(body, (await file.stat()).size);
    for (const span of spansOf(body)) {
      const sealed = await readAt(file, buffer.subarray(0, span.fileLength), span.fileOffset);
      const bits = openSpan(span, sealed, header.contentId);
      filter.store.copyOut(span.offset, SPARE, span.length);
      workspace().kernel.combine(TEXT, SPARE, span.length, intersect);
      filter.store.view().set(bits, span.offset);
    }
    return metadata;
  } finally {
    await file.close();
  }
}
