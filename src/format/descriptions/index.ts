import type { FilterKind } from "../../types.js";
import { KINDS, unsupported } from "../header.js";
import type { Describe } from "../read.js";
import { describeBloom } from "./bloom.js";

const DESCRIBERS: Partial<Record<FilterKind, Describe>> = {
  bloom: describeBloom,
};

/** For readers of any kind. A reader of one kind imports that kind's function, and bundles no other. */
export function describerOf(kind: FilterKind): Describe {
  const describe = DESCRIBERS[kind];
  if (!describe) throw unsupported("kind", KINDS.indexOf(kind) + 1);
  return describe;
}
