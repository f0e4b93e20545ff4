import { checkBytes, checkCallback, wrongType } from "../arguments.js";
import { RESULTS } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import { hashKey, hashStaged } from "../staging/hashing.js";
import { checkNotBare, countKeys, isIterable, stageKeys } from "../staging/keys.js";
import { refuseUtf16, stageLines } from "../staging/lines.js";
import { Stager } from "../staging/stager.js";
import type { IngestOptions, Key, Keys, WritableFilter } from "../types.js";
import { Answers } from "./answers.js";
import { BaseFilter } from "./base.js";
import { type Intake, ingestKeys, ingestLines } from "./ingest.js";

/** Every way to add keys, built on a kind's `insertBatch`. */
export abstract class BaseWritableFilter extends BaseFilter implements WritableFilter {
  add(key: Key): boolean {
    this.prepare();
    hashKey(this, key);
    return this.insertBatch(1) > 0;
  }

  addMany(keys: Keys, isNew?: Uint8Array): number {
    const intake = this.intake(isNew === undefined ? isNew : new Answers("isNew", isNew, countKeys(keys)));
    this.prepare();
    stageKeys(keys, intake.sink);
    return intake.added;
  }

  addLines(text: Uint8Array): number {
    refuseUtf16(checkBytes("text", text));
    const intake = this.intake();
    this.prepare();
    stageLines(text, intake.sink);
    return intake.added;
  }

  async addManyAsync(keys: AsyncIterable<Key | readonly Key[]>, options: IngestOptions = {}): Promise<number> {
    const intake = this.intake();
    await ingestKeys(keys, options, intake);
    return intake.added;
  }

  async addLinesAsync(
    chunks: AsyncIterable<Uint8Array> | ReadableStream<Uint8Array>,
    options: IngestOptions = {},
  ): Promise<number> {
    const intake = this.intake();
    await ingestLines(chunks, options, intake);
    return intake.added;
  }

  dedupe<T>(items: Iterable<T>, keyOf?: (item: T) => Key): T[] {
    checkNotBare(items);
    if (!isIterable(items)) throw wrongType("items", "an iterable", items);
    checkCallback("keyOf", keyOf);
    const fresh: T[] = [];
    const waiting: T[] = [];
    const stager = new Stager((count, starts) => {
      hashStaged(this, count, starts);
      this.dedupeBatch(count);
      const { bytes } = workspace();
      const batch = waiting.splice(0, count);
      for (let at = 0; at < count; at++) if (bytes[RESULTS + at]) fresh.push(batch[at]);
    });
    this.prepare();
    let position = 0;
    try {
      for (const item of items) {
        const key = keyOf ? keyOf(item) : item;
        waiting.push(item);
        stager.push(key, position++);
      }
    } finally {
      stager.flush();
    }
    return fresh;
  }

  abstract clear(): void;

  /** @internal Adds the `count` hashes at HASHES in order, marks the new ones in RESULTS, and returns their number. */
  abstract insertBatch(count: number): number;

  /** @internal As `insertBatch`, for a kind that treats the repeats of `dedupe` differently. */
  dedupeBatch(count: number): number {
    return this.insertBatch(count);
  }

  private intake(answers?: Answers): Intake & { added: number } {
    const insert = (count: number) => this.insertBatch(count);
    const intake = {
      added: 0,
      prepare: () => this.prepare(),
      sink: (count: number, starts: number) => {
        hashStaged(this, count, starts);
        intake.added += answers ? answers.record(count, insert) : insert(count);
      },
    };
    return intake;
  }
}
