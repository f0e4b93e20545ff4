// What the paged reader asks of a layout's kernel, whatever the kind.

import { GUEST_PARAMS } from "../kernel/addresses.js";
import type { Probes } from "../kernel/core.js";
import type { Workspace } from "../kernel/workspace.js";
import type { Layout } from "../layouts/layout.js";

/** The layout's kernel on the workspace, with its parameters at GUEST_PARAMS. */
export function guestKernel({ words, memory }: Workspace, { params, module }: Layout): Probes {
  for (let at = 0; at < params.length; at++) words[GUEST_PARAMS / 4 + at] = params[at];
  return module.on(memory);
}

export function copyCell(source: Uint8Array, from: number, target: Uint8Array, to: number, length: number): void {
  // Making a subarray costs as much as copying some dozens of bytes.
  if (length > 32) target.set(source.subarray(from, from + length), to);
  else for (let at = 0; at < length; at++) target[to + at] = source[from + at];
}
