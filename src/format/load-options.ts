import { checkCallback, checkObject, show } from "../arguments.js";
import type { LoadOptions } from "../types.js";
import { KINDS } from "./header.js";

export function checkLoadOptions(options: LoadOptions): void {
  const { kind, now } = checkObject("options", options);
  checkCallback("now", now);
  if (kind !== undefined && !KINDS.includes(kind)) {
    throw new RangeError(`kind must be one of ${KINDS.join(", ")}, got ${show(kind)}`);
  }
}
