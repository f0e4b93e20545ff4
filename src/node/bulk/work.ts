// One thread's share of a job.

import type { BaseWritableFilter } from "../../filters/writable.js";
import { probeShared, sharedKernel } from "../../shared/kernel.js";
import { stageHashes } from "../../staging/hashing.js";
import { Desk } from "./desk.js";
import { hashLines } from "./hash-lines.js";
import { Board, type Job, type Outcome, type Source, type Work } from "./job.js";
import { RangeLocks } from "./range-locks.js";
import { Ring, SLOTS } from "./ring.js";
import { appendHashes, readHashes } from "./spool-file.js";

function read(source: Source, task: number, hashes: BigUint64Array): number {
  return source.type === "lines" ? hashLines(source, task, hashes) : readHashes(source.files, task, hashes);
}

function fill(ring: Ring, source: Source, task: number): void {
  ring.publish(task, read(source, task, ring.slot(task)));
}

/** Returns how many were new. */
export function insertHashes(filter: BaseWritableFilter, hashes: BigUint64Array): number {
  let added = 0;
  filter.prepare();
  stageHashes(hashes, (count) => {
    added += filter.insertBatch(count);
  });
  return added;
}

/** The calling thread's share where the target is a ring: it inserts what is ready, and hashes while nothing is. */
export function* drainRing(job: Job, ring: Ring, filter: BaseWritableFilter): Work {
  const board = new Board(job.board);
  let added = 0;
  for (let next = 0; next < job.tasks; ) {
    const hashes = ring.take(next);
    if (hashes) {
      added += insertHashes(filter, hashes);
      ring.release(next++);
      board.finish(hashes.length);
      yield;
    } else {
      const task = board.claim(Math.min(job.tasks, next + SLOTS));
      if (task === undefined) yield ring.published(next);
      else fill(ring, job.source, task);
    }
  }
  return { added };
}

/** The calling thread has the number 0. */
export function* work({ source, target, tasks, board: counters }: Job, thread: number): Work {
  const board = new Board(counters);
  const outcome: Outcome = { added: 0 };
  if (target.type === "ring") {
    const ring = new Ring(target.ring);
    for (let task = board.claim(tasks); task !== undefined; task = board.claim(tasks)) {
      ring.waitForRoom(task);
      fill(ring, source, task);
    }
    return outcome;
  }

  const desk = new Desk();
  for (let task = board.claim(tasks); task !== undefined; task = board.claim(tasks)) {
    const count = read(source, task, desk.hashes);
    if (target.type === "locked") {
      outcome.added += yield* new RangeLocks(target).insert(desk, count);
    } else if (target.type === "atomic") {
      const kernel = sharedKernel(target.memory);
      stageHashes(desk.hashes.subarray(0, count), (batch) => {
        outcome.added += probeShared(kernel, batch, true);
      });
    } else {
      desk.observe(count);
      appendHashes(target.files[thread], desk.hashes, count);
    }
    board.finish(count);
    yield;
  }
  if (target.type === "spool")
    outcome.spooled = { bytes: target.files[thread].bytes, registers: desk.registers.slice() };
  return outcome;
}
