// What calls that run at the same time share: the limit on requests in flight, and the reads themselves.

import type { RemoteSettings } from "./options.js";
import { Budget } from "./retry.js";

// A quarter of what a Worker or the smallest Lambda has.
const MAX_BYTES_IN_FLIGHT = 0x2000000;

/** Work that any number of calls wait for. It is cancelled when the last of them has ended. */
export interface Job {
  readonly controller: AbortController;
  readonly done: Promise<void>;
  callers: number;
}

interface Waiter {
  readonly bytes: number;
  start(): void;
  next?: Waiter;
}

export class Traffic {
  private readonly running = new Set<AbortController>();
  private requests = 0;
  private bytes = 0;
  private first: Waiter | undefined;
  private last: Waiter | undefined;

  constructor(private readonly settings: RemoteSettings) {}

  /** Runs `work`, which reads `bytes`, when there is room for it. */
  start(bytes: number, work: (signal: AbortSignal) => Promise<void>): Job {
    const controller = new AbortController();
    return { controller, done: this.run(bytes, controller, work), callers: 0 };
  }

  private async run(bytes: number, controller: AbortController, work: (signal: AbortSignal) => Promise<void>) {
    const { signal } = this.settings;
    await new Promise<void>((start) => this.enqueue({ bytes, start }));
    // One listener serves all jobs, since Node warns of more than ten.
    if (this.running.size === 0) signal?.addEventListener("abort", this.abortAll);
    this.running.add(controller);
    try {
      signal?.throwIfAborted();
      controller.signal.throwIfAborted();
      await work(controller.signal);
    } finally {
      this.running.delete(controller);
      if (this.running.size === 0) signal?.removeEventListener("abort", this.abortAll);
      this.requests--;
      this.bytes -= bytes;
      this.admit();
    }
  }

  private readonly abortAll = (): void => {
    for (const controller of this.running) controller.abort(this.settings.signal?.reason);
  };

  private enqueue(waiter: Waiter): void {
    if (this.first && this.last) this.last.next = waiter;
    else this.first = waiter;
    this.last = waiter;
    this.admit();
  }

  private admit(): void {
    for (; this.first; this.first = this.first.next) {
      if (this.requests >= this.settings.concurrency || this.bytes + this.first.bytes > MAX_BYTES_IN_FLIGHT) return;
      this.requests++;
      this.bytes += this.first.bytes;
      this.first.start();
    }
  }
}

/** One call of the user's. */
export class Call {
  readonly budget: Budget;

  constructor(
    readonly traffic: Traffic,
    maxRequests: number,
  ) {
    this.budget = new Budget(maxRequests);
  }

  /** Waits for all `jobs`, or for the first failure, and then cancels those that no other call waits for. */
  async wait(jobs: Job[]): Promise<void> {
    for (const job of jobs) job.callers++;
    try {
      await Promise.all(jobs.map((job) => job.done));
    } catch (error) {
      for (const job of jobs) if (--job.callers === 0) job.controller.abort();
      throw error;
    }
  }
}
