// The C baseline (XXH3, AVX2 and prefetch) is not part of this project. NATIVE_BASELINE names its compiled program,
// which takes a file of lines and a capacity, and prints nanoseconds a key.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Shape } from "./keys.js";

export function nativeBaseline(): ((shape: Shape, lines: Uint8Array, capacity: number) => number) | undefined {
  const program = process.env.NATIVE_BASELINE;
  if (!program) {
    console.error("NATIVE_BASELINE is not set, so there is no comparison with native code.");
    return;
  }
  const folder = mkdtempSync(join(tmpdir(), "bloomery-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const written = new Set<Shape>();
  return (shape, lines, capacity) => {
    const path = join(folder, shape);
    if (!written.has(shape)) writeFileSync(path, lines, { flush: true });
    written.add(shape);
    return Number.parseFloat(execFileSync(program, [path, `${capacity}`], { encoding: "utf8" }));
  };
}
