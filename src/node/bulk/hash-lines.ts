// Hashes the lines that start in one stretch of a file. Text is read straight into the workspace, and split there.

import { isUtf8 } from "node:buffer";
import { readSync } from "node:fs";
import { FilterError } from "../../errors.js";
import { BATCH, ENDS, HASHES, STARTS, TEXT } from "../../kernel/addresses.js";
import { workspace } from "../../kernel/workspace.js";
import { hashStaged } from "../../staging/hashing.js";
import { MAX_KEY_BYTES } from "../../staging/key.js";
import { refuseUtf16 } from "../../staging/lines.js";
import { type LineSource, TASK_BYTES } from "./job.js";

export const LF = 10;
export const CR = 13;
// Small enough to stay in the second-level cache between the read, the split and the hash.
const WINDOW_BYTES = 0x20000;
// Read past a window's end, for the rest of its last line.
const OVERLAP_BYTES = 0x400;

export function notUtf8(where = "The text"): FilterError {
  return new FilterError("UNSUPPORTED_ENCODING", `${where} is not valid UTF-8`);
}

/** Fills `target` from `position`, and returns the part of it that the file had. */
export function readSyncAt(fd: number, target: Uint8Array, position: number): Uint8Array {
  let filled = 0;
  for (let count = -1; count !== 0 && filled < target.length; filled += count) {
    count = readSync(fd, target, filled, target.length - filled, position + filled);
  }
  return target.subarray(0, filled);
}

export function nextBreak(text: Uint8Array, at: number, end = text.length): number {
  while (at < end && text[at] !== LF && text[at] !== CR) at++;
  return at;
}

/** Brings the lines that start from `start` up to `end` to TEXT. Returns where they begin and end there. */
function readWindow({ fd, size }: LineSource, start: number, end: number): [first: number, last: number] {
  // A line starts after a break, so the byte before the window decides about its first.
  const origin = Math.max(0, start - 1);
  const lastStart = end - 1 - origin;
  const space = workspace();
  for (let overlap = OVERLAP_BYTES; ; overlap = Math.min(overlap * 16, MAX_KEY_BYTES + 1)) {
    const wanted = Math.min(lastStart + overlap, size - origin);
    space.reserve(TEXT + wanted + 65);
    const text = readSyncAt(fd, space.bytes.subarray(TEXT, TEXT + wanted), origin);
    if (text.length < wanted) throw new FilterError("CHANGED", "The file shrank while it was being read");
    if (start === 0) refuseUtf16(text);

    const first = start === 0 ? 0 : nextBreak(text, 0, lastStart) + 1;
    if (first > lastStart) return [0, 0];
    const last = nextBreak(text, lastStart);
    if (last - first > MAX_KEY_BYTES) {
      const lineStart = Math.max(text.lastIndexOf(LF, last - 1), text.lastIndexOf(CR, last - 1)) + 1;
      if (last - lineStart > MAX_KEY_BYTES)
        throw new FilterError("LINE_TOO_LONG", "A line is over the limit of 16 MiB");
    }
    if (last < wanted || origin + wanted === size) return [first, last];
  }
}

/** Writes the hashes of a task's lines to `hashes`, and returns their number. */
export function hashLines(source: LineSource, task: number, hashes: BigUint64Array): number {
  const end = Math.min((task + 1) * TASK_BYTES, source.size);
  let total = 0;
  for (let start = task * TASK_BYTES; start < end; start += WINDOW_BYTES) {
    const [first, last] = readWindow(source, start, Math.min(start + WINDOW_BYTES, end));
    const { bytes, words, kernel } = workspace();
    if (source.requireUtf8 && !isUtf8(bytes.subarray(TEXT + first, TEXT + last))) throw notUtf8();
    bytes[TEXT + last] = LF;
    for (let from = first; from < last; ) {
      const count = kernel.splitLines(TEXT, from, last + 1, STARTS, ENDS, BATCH);
      from = words[STARTS / 4 + count];
      hashStaged(source.hashing, count, STARTS);
      hashes.set(new BigUint64Array(bytes.buffer, HASHES, count), total);
      total += count;
    }
  }
  return total;
}
