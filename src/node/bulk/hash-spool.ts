import { closeSync } from "node:fs";
import { FilterError } from "../../errors.js";
import { BloomFilter } from "../../filters/bloom.js";
import { ingestLines } from "../../filters/ingest.js";
import { HASHES } from "../../kernel/addresses.js";
import { workspace } from "../../kernel/workspace.js";
import { type Hashing, hashingOf, hashStaged } from "../../staging/hashing.js";
import type { Sink } from "../../staging/key.js";
import type { FilterOptions, Sizing } from "../../types.js";
import { Crew, checkRunOptions, type RunOptions } from "./crew.js";
import { Desk } from "./desk.js";
import { capacityOf, mergeRegisters } from "./distinct.js";
import type { LineSource, SpoolFile } from "./job.js";
import { type LineFileOptions, readLineFile } from "./line-file.js";
import { createBulkFilter, type LockedStore } from "./locked-store.js";
import { appendHashes, countSpoolTasks, createSpoolFile, readHashes, SPOOL_TASK_KEYS } from "./spool-file.js";
import { insertHashes } from "./work.js";

/**
 * Keeps the hashes of keys until their number is known: 8 bytes each, in temporary files unless they are few.
 * Make one call at a time. After a failure only `close` is of use.
 */
export class HashSpool {
  private readonly desk = new Desk();
  private readonly crew = new Crew();
  /** One for each thread. */
  private readonly files: SpoolFile[] = [];
  /** The hashes that wait on the desk. */
  private waiting = 0;
  private isClosed = false;

  private constructor(private readonly hashing: Hashing) {}

  static async open({ seed, flags }: Hashing): Promise<HashSpool> {
    return new HashSpool({ seed, flags });
  }

  /** The keys so far, repeats included. */
  get keys(): number {
    return this.files.reduce((keys, { bytes }) => keys + bytes / 8, this.waiting);
  }

  /** Hashes the keys that it is given, and keeps them. */
  readonly sink: Sink = (count, starts) => {
    this.checkOpen();
    hashStaged(this.hashing, count, starts);
    this.desk.hashes.set(new BigUint64Array(workspace().bytes.buffer, HASHES, count), this.waiting);
    this.waiting += count;
    if (this.waiting < SPOOL_TASK_KEYS) return;
    this.desk.observe(this.waiting);
    appendHashes(this.filesFor(1)[0], this.desk.hashes, this.waiting);
    this.waiting = 0;
  };

  /** Keeps each line of a text file. Progress counts this file alone. */
  async addLineFile(path: string, options: LineFileOptions = {}): Promise<void> {
    this.checkOpen();
    await readLineFile(path, this.hashing, options, {
      stream: (chunks) => ingestLines(chunks, options, { prepare() {}, sink: this.sink }),
      tasks: (source) => this.spoolLines(source, options),
    });
  }

  /** Room for the distinct keys, about 1.6% more than their number. It depends on the set of keys alone. */
  capacity(): number {
    this.desk.observe(this.waiting);
    return capacityOf(this.desk.registers);
  }

  /** A filter that holds every key. Progress counts 8 bytes a key. */
  async build(options: FilterOptions & Sizing, run: RunOptions = {}): Promise<BloomFilter> {
    this.checkOpen();
    checkRunOptions(run);
    const { seed, flags } = hashingOf(options);
    if (seed !== this.hashing.seed || flags !== this.hashing.flags) {
      throw new FilterError("INCOMPATIBLE", "The keys were hashed with another seed, ignoreAsciiCase or trim");
    }
    const { crew, waiting } = this;
    const source = { type: "spool", files: this.files } as const;
    // The classic layout has one lock, and nothing to do outside it.
    const threads = options.layout === "classic" ? 1 : crew.hire(source, run);
    const filter = threads > 1 ? createBulkFilter(options) : new BloomFilter(options);
    insertHashes(filter, this.desk.hashes.subarray(0, waiting));
    const ingest: RunOptions = {
      signal: run.signal,
      onProgress: ({ keys }) => run.onProgress?.({ keys: keys + waiting, bytes: (keys + waiting) * 8 }),
    };
    if (threads > 1) await crew.run(source, (filter.store as LockedStore).target(), threads, ingest);
    else await crew.feed(source, filter, 1, ingest);
    return filter;
  }

  /** Every hash, repeats included, in no fixed order. Each array is the caller's to keep. */
  async *hashes(): AsyncIterable<BigUint64Array> {
    for (let task = 0; task < countSpoolTasks(this.files); task++) {
      const hashes = new BigUint64Array(SPOOL_TASK_KEYS);
      yield hashes.subarray(0, readHashes(this.files, task, hashes));
    }
    this.checkOpen();
    if (this.waiting > 0) yield this.desk.hashes.slice(0, this.waiting);
  }

  /** Stops the workers and frees the files. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.crew.dismiss();
    for (const { fd } of this.files.splice(0)) closeSync(fd);
  }

  private checkOpen(): void {
    if (this.isClosed) throw new FilterError("CLOSED", "The spool is closed");
  }

  private filesFor(threads: number): SpoolFile[] {
    while (this.files.length < threads) this.files.push(createSpoolFile());
    return this.files;
  }

  private async spoolLines(source: LineSource, options: RunOptions): Promise<void> {
    const threads = this.crew.hire(source, options);
    const outcomes = await this.crew.run(source, { type: "spool", files: this.filesFor(threads) }, threads, options);
    for (const [thread, { spooled }] of outcomes.entries()) {
      if (!spooled) continue;
      this.files[thread].bytes = spooled.bytes;
      mergeRegisters(this.desk.registers, spooled.registers);
    }
  }
}
