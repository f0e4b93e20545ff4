// A lock on one file, between commands. Each contender puts a claim with a name of its own into a folder, and holds
// the lock if it then finds no other. So a dead process's claim can be removed with no risk of removing a live one.

import { mkdirSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, say } from "../messages.js";

const PATIENCE_MS = 2000;
/** Whether a process on another machine lives cannot be asked, so its claim counts for this long. */
const FOREIGN_CLAIM_MS = 3_600_000;
// Leaves room in a name of 255 bytes. Files that share so long a prefix merely share a lock.
const MAX_NAME_UNITS = 64;

const host = encodeURIComponent(hostname());

function isLive(folder: string, claim: string): boolean {
  const [, pid, owner] = /^(\d+)\.\w+\.(.*)$/.exec(claim) ?? [];
  if (!pid) return false;
  if (owner !== host) {
    return Date.now() - (statSync(join(folder, claim), { throwIfNoEntry: false })?.mtimeMs ?? 0) < FOREIGN_CLAIM_MS;
  }
  try {
    return Number(pid) !== process.pid && process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

function tryClaim(folder: string, claim: string): boolean {
  try {
    mkdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  try {
    writeFileSync(join(folder, claim), "");
  } catch (error) {
    // The last holder has just removed the folder.
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  }
  const others = readdirSync(folder).filter((other) => other !== claim);
  if (others.some((other) => isLive(folder, other))) return false;
  for (const other of others) rmSync(join(folder, other), { force: true });
  return true;
}

/** Runs `work` while no other command holds the lock on `path`, which must have its links resolved. */
export async function whileLocked(path: string, work: () => Promise<void>): Promise<void> {
  const folder = join(dirname(path), `.${basename(path).slice(0, MAX_NAME_UNITS)}.lock`);
  const claim = `${process.pid}.${Math.random().toString(36).slice(2)}.${host}`;
  const release = () => {
    try {
      rmSync(join(folder, claim), { force: true });
      rmdirSync(folder);
    } catch {
      // Another contender's claim is in it.
    }
  };
  const notice = setTimeout(
    () => say(`waiting for another command to save; if none is running, remove ${folder}`),
    PATIENCE_MS,
  );
  process.on("exit", release);
  try {
    while (!tryClaim(folder, claim)) {
      release();
      await sleep(10 + Math.random() * 90);
    }
    clearTimeout(notice);
    await work();
  } finally {
    clearTimeout(notice);
    process.off("exit", release);
    release();
  }
}
