// Runs a job on the calling thread and on workers.

import { availableParallelism } from "node:os";
import { checkCallback, checkInteger, checkObject } from "../../arguments.js";
import { FilterError } from "../../errors.js";
import { pause } from "../../filters/ingest.js";
import type { BaseWritableFilter } from "../../filters/writable.js";
import type { IngestOptions } from "../../types.js";
import { Helper } from "./helper.js";
import { Board, type Job, type Outcome, type Source, TASK_BYTES, type Target, type Work } from "./job.js";
import { Ring } from "./ring.js";
import { countSpoolTasks } from "./spool-file.js";
import { drainRing, work } from "./work.js";

export interface RunOptions extends IngestOptions {
  /** The calling thread is one of them. By default, as many as help. */
  threads?: number;
}

const MAX_THREADS = 256;
// A worker takes about 12 MB, and a call promises to stay within 150 MB.
const DEFAULT_THREADS = 6;
// Where one thread inserts for all, it cannot keep up with more.
const DEFAULT_RING_THREADS = 4;
// Starting a worker takes about as long as half this many tasks.
const TASKS_PER_THREAD = 64;
const PAUSE_EVERY_MS = 4;

export function checkRunOptions(options: RunOptions): void {
  const { threads, onProgress, signal } = checkObject("options", options);
  if (threads !== undefined) checkInteger("threads", threads, 1, MAX_THREADS);
  checkCallback("onProgress", onProgress);
  signal?.throwIfAborted();
}

function countTasks(source: Source): number {
  return source.type === "lines" ? Math.ceil(source.size / TASK_BYTES) : countSpoolTasks(source.files);
}

/** Workers that serve one job after another. Always end with `dismiss`, which also stops a running job. */
export class Crew {
  private readonly helpers: Helper[] = [];
  private isDismissed = false;

  /** Starts the workers that a job on `source` should have, and returns its number of threads. */
  hire(source: Source, { threads }: RunOptions, hasRing = false): number {
    // Deno's workers cannot use this thread's file descriptors.
    if (process.versions.deno) return 1;
    const tasks = countTasks(source);
    const most = Math.min(availableParallelism(), hasRing ? DEFAULT_RING_THREADS : DEFAULT_THREADS);
    const wanted = Math.max(1, Math.min(tasks, threads ?? Math.min(most, Math.floor(tasks / TASKS_PER_THREAD))));
    try {
      while (this.helpers.length < wanted - 1) this.helpers.push(new Helper());
    } catch (error) {
      // Where workers are forbidden, as under Node's permission model, the default does without.
      if (threads !== undefined) throw error;
    }
    return Math.min(wanted, this.helpers.length + 1);
  }

  /** Returns each thread's outcome. A failure dismisses the crew. */
  run(source: Source, target: Target, threads: number, options: IngestOptions): Promise<Outcome[]> {
    return this.lead(source, target, threads, options, (job) => work(job, 0));
  }

  /** As `run`, for a filter that only this thread can reach. */
  feed(source: Source, filter: BaseWritableFilter, threads: number, options: IngestOptions): Promise<Outcome[]> {
    const ring = new Ring();
    const target = { type: "ring", ring: ring.buffer } as const;
    return this.lead(source, target, threads, options, (job) => drainRing(job, ring, filter));
  }

  async dismiss(): Promise<void> {
    this.isDismissed = true;
    await Promise.all(this.helpers.splice(0).map((helper) => helper.stop()));
  }

  private async lead(
    source: Source,
    target: Target,
    threads: number,
    { signal, onProgress }: IngestOptions,
    ownShare: (job: Job) => Work,
  ): Promise<Outcome[]> {
    const board = new Board();
    const job = { source, target, tasks: countTasks(source), board: board.buffer };
    const report = () => {
      const { tasks, keys } = board.done;
      onProgress?.({ keys, bytes: source.type === "lines" ? Math.min(tasks * TASK_BYTES, source.size) : keys * 8 });
    };

    let failure: unknown;
    const helpers = this.helpers.slice(0, threads - 1);
    const others = Promise.all(helpers.map((helper, at) => helper.carryOut({ job, thread: at + 1 })));
    others.catch((error) => {
      failure = error;
    });
    try {
      const share = ownShare(job);
      for (let pausedAt = -Infinity; ; ) {
        signal?.throwIfAborted();
        if (this.isDismissed) throw new FilterError("CLOSED", "The ingest was closed");
        if (failure) throw failure;
        const step = share.next();
        if (step.done) {
          const outcomes = [step.value, ...(await others)];
          report();
          return outcomes;
        }
        if (step.value) await step.value;
        if (performance.now() - pausedAt >= PAUSE_EVERY_MS) {
          report();
          await pause();
          pausedAt = performance.now();
        }
      }
    } catch (error) {
      // The caller is about to close the files that they read.
      await this.dismiss();
      throw error;
    }
  }
}
