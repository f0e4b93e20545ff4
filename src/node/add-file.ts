import { open } from "node:fs/promises";
import { wrongType } from "../arguments.js";
import type { IngestOptions, WritableFilter } from "../types.js";
import { absolutePath } from "./path.js";

const READ_BYTES = 0x100000;

async function* readChunks(path: string): AsyncGenerator<Uint8Array> {
  const file = await open(path);
  try {
    const buffer = new Uint8Array(READ_BYTES);
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      yield buffer.subarray(0, read.bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** Adds each line of a UTF-8 text file, as `addLines` does, in steady memory. Returns how many were new. */
export async function addFile(
  filter: WritableFilter,
  path: string | URL,
  options: IngestOptions = {},
): Promise<number> {
  if (!filter?.addLinesAsync) throw wrongType("filter", "a writable filter", filter);
  return filter.addLinesAsync(readChunks(absolutePath(path)), options);
}
