import type { FilterKind } from "../../types.js";
import type { Describe } from "../read.js";
import { describeBloom } from "./bloom.js";
import { describeCounting } from "./counting.js";
import { describeFuse } from "./fuse.js";
import { describeScalable } from "./scalable.js";
import { describeWindowed } from "./windowed.js";

const DESCRIBERS: Record<FilterKind, Describe> = {
  bloom: describeBloom,
  scalable: describeScalable,
  windowed: describeWindowed,
  counting: describeCounting,
  fuse: describeFuse,
};

/** For readers of any kind. A reader of one kind imports that kind's function, and bundles no other. */
export function describerOf(kind: FilterKind): Describe {
  return DESCRIBERS[kind];
}
