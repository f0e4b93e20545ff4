import { open, readFile, stat } from "node:fs/promises";
import type { AnyFilter } from "../../filters/load.js";
import type { BaseWritableFilter } from "../../filters/writable.js";
import { hasMagic } from "../../format/header.js";
import { blame, CommandError, codeOf } from "../messages.js";

export type Writable = Extract<AnyFilter, BaseWritableFilter>;

export function isUrl(path: string): boolean {
  return /^https?:\/\//i.test(path);
}

export function nameOf(path: string): string {
  return path === "-" ? "standard input" : path;
}

export async function isRegularFile(path: string): Promise<boolean> {
  return path !== "-" && (await stat(path).catch(() => undefined))?.isFile() === true;
}

/** For `catch`: as `blame`, and says how to open another program's filter. */
export function blameFilter(path: string): (error: unknown) => Promise<never> {
  return async (error) => {
    if (codeOf(error) === "CORRUPT" && (await isRegularFile(path))) {
      const file = await open(path);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(8)).finally(() => file.close());
      if (!hasMagic(buffer.subarray(0, bytesRead))) {
        throw new CommandError(
          `${path}: not a bloomery filter; check and info read other programs' filters with --filter-format`,
        );
      }
    }
    return blame(nameOf(path))(error);
  };
}

function refuseUrl(path: string): void {
  if (isUrl(path)) throw new CommandError(`${path}: only check reads a URL, and only a bloomery filter; download it`);
}

/** "-" is standard input. */
export async function readWhole(path: string): Promise<Uint8Array> {
  refuseUrl(path);
  return path === "-" ? (await import("node:stream/consumers")).buffer(process.stdin) : readFile(path);
}

/** Reads and verifies a whole filter. */
export async function loadFilter(path: string): Promise<AnyFilter> {
  refuseUrl(path);
  try {
    if (path === "-") return (await import("../../filters/load.js")).fromBytes(await readWhole(path));
    return await (await import("../../node/load-file.js")).loadFile(path);
  } catch (error) {
    return blameFilter(path)(error);
  }
}

export async function loadWritable(path: string): Promise<Writable> {
  const filter = await loadFilter(path);
  if (filter.kind !== "fuse") return filter;
  throw new CommandError(`${path}: a fuse filter cannot take more keys; build it again from all of them`);
}
