import { wrongType } from "../arguments.js";
import type { BaseFilter } from "../filters/base.js";
import type { Filter } from "../types.js";
import { absolutePath } from "./path.js";
import { replaceFile } from "./replace-file.js";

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
    await replaceFile(target, async (file) => (await import("./write-contents.js")).writeContents(file, contents));
  } finally {
    for (const store of contents.stores) store.readers--;
  }
}
