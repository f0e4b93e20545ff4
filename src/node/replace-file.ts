// Replaces a file all at once: readers and crashes see the old one or the new one, never a part.

import { rmSync, type Stats } from "node:fs";
import { type FileHandle, open, readlink, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

const temporaries = new Set<string>();

function removeTemporaries(): void {
  for (const path of temporaries) rmSync(path, { force: true });
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}

/** The file that a write to `path` would reach, also through a link whose target does not exist yet. */
export async function followLinks(path: string): Promise<string> {
  const real = await realpath(path).catch(unlessMissing);
  if (real) return real;
  const link = await readlink(path).catch(unlessMissing);
  return link ? followLinks(resolve(await realpath(dirname(path)), link)) : path;
}

async function syncDirectory(path: string): Promise<void> {
  // Windows cannot open a directory, and some file systems cannot sync one. The file itself is in place by now.
  const directory = await open(path).catch(() => undefined);
  await directory?.sync().catch(() => {});
  await directory?.close();
}

async function copyPermissions(file: FileHandle, old: Stats): Promise<void> {
  // Only root may give a file away, and not every file system has modes.
  await file.chown(old.uid, old.gid).catch(() => {});
  await file.chmod(old.mode).catch(() => {});
}

/** `write` fills a temporary file, which then takes the place of the absolute `path`. */
export async function replaceFile(path: string, write: (file: FileHandle) => Promise<void>): Promise<void> {
  const old = await stat(path).catch(unlessMissing);
  // A rename would put a plain file in the place of a device such as /dev/null.
  if (old && !old.isFile() && !old.isDirectory()) throw new TypeError(`${path} is not a regular file`);
  const target = await followLinks(path);
  const temporary = join(dirname(target), `.bloomery-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);

  if (temporaries.size === 0) process.on("exit", removeTemporaries);
  temporaries.add(temporary);
  try {
    const file = await open(temporary, "wx+", old?.mode);
    try {
      if (old) await copyPermissions(file, old);
      await write(file);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    throw error;
  } finally {
    temporaries.delete(temporary);
    if (temporaries.size === 0) process.off("exit", removeTemporaries);
  }
  await syncDirectory(dirname(target));
}
