// Runs a whole process under GNU time, for its wall time and its peak memory.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";

export const BLOOMERY = [process.execPath, "dist/cli.js"];

export interface Usage {
  seconds: number;
  /** The peak resident set, in millions of bytes. */
  megabytes: number;
}

export interface Pipes {
  feed?(input: Writable): Promise<void>;
  /** Without it, the output goes to the null device. */
  drain?(output: Readable): Promise<void>;
}

/** Lends `use` a new folder among the system's temporary files. */
export async function inTemporaryFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "bloomery-bench-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function measureProcess(command: string[], { feed, drain }: Pipes = {}): Promise<Usage> {
  return inTemporaryFolder(async (folder) => {
    const log = join(folder, "usage");
    const start = performance.now();
    const child = spawn(process.platform === "darwin" ? "gtime" : "time", ["-f", "%M", "-o", log, ...command], {
      stdio: [feed ? "pipe" : "ignore", drain ? "pipe" : "ignore", "inherit"],
    });
    const [[status]] = await Promise.all([
      once(child, "close"),
      feed?.(child.stdin as Writable),
      drain?.(child.stdout as Readable),
    ]);
    const seconds = (performance.now() - start) / 1000;
    if (status !== 0) throw new Error(`${command.join(" ")} ended with the status ${status}`);
    return { seconds, megabytes: (Number(readFileSync(log, "utf8")) * 1024) / 1e6 };
  });
}
