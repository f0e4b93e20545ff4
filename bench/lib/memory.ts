import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** The memory in use after a full collection. */
export function collectGarbage(): NodeJS.MemoryUsage {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc(); gc()");
  return process.memoryUsage();
}
