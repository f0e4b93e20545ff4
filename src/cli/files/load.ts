import { type AnyFilter, fromBytes } from "../../filters/load.js";
import type { BaseWritableFilter } from "../../filters/writable.js";
import { loadFile } from "../../node/load-file.js";
import { blame, CommandError } from "../messages.js";

export type Writable = AnyFilter & BaseWritableFilter;

/** Reads and verifies a whole filter. "-" is standard input. */
export async function loadFilter(path: string): Promise<AnyFilter> {
  if (path !== "-") return loadFile(path).catch(blame(path));
  const { buffer } = await import("node:stream/consumers");
  return buffer(process.stdin).then(fromBytes).catch(blame("standard input"));
}

export async function loadWritable(path: string): Promise<Writable> {
  const filter = await loadFile(path).catch(blame(path));
  if ("add" in filter) return filter;
  throw new CommandError(`${path}: a fuse filter cannot take more keys; build it again from all of them`);
}
