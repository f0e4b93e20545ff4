import { fs } from "./builtins.js";

const READ_BYTES = 0x100000;

/** The bytes of a file or a pipe. A chunk is valid until the next is asked for. */
export async function* readChunks(path: string): AsyncGenerator<Uint8Array> {
  const file = await fs.promises.open(path);
  try {
    const buffer = new Uint8Array(READ_BYTES);
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      yield buffer.subarray(0, read.bytesRead);
    }
  } finally {
    await file.close();
  }
}
