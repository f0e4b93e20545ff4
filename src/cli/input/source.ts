// From a file's name to its bytes.

import { close, fstatSync, open, read, type Stats, statSync } from "node:fs";
import { promisify } from "node:util";
import { blame, CommandError } from "../messages.js";

const READ_BYTES = 0x100000;
const STDIN = 0;
const STDOUT = 1;

const readSome = promisify(read);

export interface Source {
  /** "-" is standard input. */
  path: string;
  /** For messages. */
  name: string;
  stats: Stats;
}

export type Chunks = AsyncGenerator<Uint8Array, void>;

/** Looks at every file first, so that a mistyped name does not fail after an hour's work. */
export function findSources(paths: string[]): Source[] {
  return (paths.length > 0 ? paths : ["-"]).map((path) => {
    const name = path === "-" ? "standard input" : path;
    try {
      const stats = path === "-" ? fstatSync(STDIN) : statSync(path);
      if (stats.isDirectory()) throw new CommandError(`${name}: is a directory`);
      return { path, name, stats };
    } catch (error) {
      return blame(name)(error);
    }
  });
}

/** For a command that prints as it reads, and would otherwise read what it has printed. */
export function refuseOwnOutput(sources: Source[]): void {
  const same = findSame(sources, fstatSync(STDOUT));
  if (same) throw new CommandError(`${same.name}: is also the output`);
}

export function findSame(sources: Source[], file: Stats): Source | undefined {
  return sources.find(
    ({ stats }) => stats.isFile() && stats.ino !== 0 && stats.ino === file.ino && stats.dev === file.dev,
  );
}

/** NaN if one of them is a pipe. */
export function totalBytes(sources: Source[]): number {
  return sources.reduce((total, { stats }) => total + (stats.isFile() ? stats.size : Number.NaN), 0);
}

/** A chunk is valid until the next is asked for. */
export async function* readChunks({ path, stats }: Source): Chunks {
  if (path === "-" && !stats.isFile()) return yield* process.stdin;
  const file = path === "-" ? STDIN : await promisify(open)(path, "r");
  const readInto = async (buffer: Buffer) =>
    buffer.subarray(0, (await readSome(file, buffer, 0, buffer.length, null)).bytesRead);
  const buffers = [Buffer.allocUnsafeSlow(READ_BYTES), Buffer.allocUnsafeSlow(READ_BYTES)];
  let ahead: Promise<Buffer> | undefined;
  try {
    for (let turn = 0; ; turn ^= 1) {
      const chunk = await (ahead ?? readInto(buffers[turn]));
      if (chunk.length === 0) return;
      // A read that waits on a pipe cannot be cancelled, and would keep the process from ending.
      ahead = stats.isFile() ? readInto(buffers[turn ^ 1]) : undefined;
      ahead?.catch(() => {});
      yield chunk;
    }
  } finally {
    await ahead?.catch(() => {});
    if (file !== STDIN) await promisify(close)(file);
  }
}
