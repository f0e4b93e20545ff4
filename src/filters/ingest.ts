// Drives the async calls: steady memory, a free event loop, progress, and a signal that also ends a stalled source.

import { checkBytes, checkCallback, checkObject, checkSignal, isBytes, wrongType } from "../arguments.js";
import { ENDS } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import type { Sink } from "../staging/key.js";
import { isIterable, stageKeys } from "../staging/keys.js";
import { LineJoiner, refuseUtf16, stageLines } from "../staging/lines.js";
import { Stager } from "../staging/stager.js";
import type { IngestOptions } from "../types.js";

// A source that is always ready never lets timers run, so pause after a few milliseconds' worth of work.
const STEP_KEYS = 0x2000;
const STEP_BYTES = 0x40000;
const STEPS_PER_PAUSE = 8;

/** Where the keys go. */
export interface Intake {
  prepare(): void;
  sink: Sink;
}

export function pause(): Promise<void> {
  return new Promise((resume) => (globalThis.setImmediate ?? setTimeout)(resume));
}

function iterate(source: unknown, signal?: AbortSignal): AsyncIterable<unknown> | Iterable<unknown> {
  const stream = Object(source);
  if (stream.getReader) return readStream(stream.getReader(), signal);
  if (Symbol.asyncIterator in stream || (isIterable(source) && stream === source && !isBytes(source))) return stream;
  throw wrongType("The source", "an async iterable or a ReadableStream", source);
}

// Not every browser can iterate a stream, and an iterator cannot be cancelled while it waits.
async function* readStream(reader: ReadableStreamDefaultReader, signal?: AbortSignal): AsyncGenerator<unknown> {
  const cancel = () => reader.cancel(signal?.reason).catch(() => {});
  signal?.addEventListener("abort", cancel);
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    signal?.removeEventListener("abort", cancel);
    cancel();
    reader.releaseLock();
  }
}

class Ingest {
  readonly done = { keys: 0, bytes: 0 };
  private steps = 0;

  constructor(private readonly options: IngestOptions) {
    checkCallback("onProgress", checkObject("options", options).onProgress);
    checkSignal(options.signal);
  }

  /** Runs `work`, but rejects as soon as the signal fires. `work` must `check` after each wait. */
  async run(work: () => Promise<void>): Promise<void> {
    const { signal } = this.options;
    this.check();
    let abort!: () => void;
    await new Promise((resolve, reject) => {
      abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      work().then(resolve, reject);
    }).finally(() => signal?.removeEventListener("abort", abort));
    this.report();
  }

  check(): void {
    this.options.signal?.throwIfAborted();
  }

  async step(): Promise<void> {
    this.report();
    if (++this.steps % STEPS_PER_PAUSE === 0) await pause();
    this.check();
  }

  private report(): void {
    this.options.onProgress?.({ ...this.done });
  }
}

export function ingestKeys(source: unknown, options: IngestOptions, intake: Intake): Promise<void> {
  const ingest = new Ingest(options);
  const { done } = ingest;
  const sink: Sink = (count, starts) => {
    const { words } = workspace();
    for (let key = 0; key < count; key++) done.bytes += words[ENDS / 4 + key] - words[starts / 4 + key];
    intake.sink(count, starts);
    done.keys += count;
  };
  return ingest.run(async () => {
    const stager = new Stager(sink);
    let items = 0;
    for await (const item of iterate(source, options.signal)) {
      ingest.check();
      if (Array.isArray(item)) {
        for (let at = 0; at === 0 || at < item.length; at += STEP_KEYS) {
          intake.prepare();
          stageKeys(item.slice(at, at + STEP_KEYS), sink, done.keys);
          await ingest.step();
        }
      } else {
        if (isBytes(item)) {
          throw wrongType(
            `The item at index ${items}`,
            "a key or an array of keys (use addLinesAsync for a file)",
            item,
          );
        }
        // A key is added when it arrives, since the next may be long in coming.
        intake.prepare();
        stager.push(item, done.keys);
        stager.flush();
        if (items % 1024 === 1023) await ingest.step();
      }
      items++;
    }
  });
}

export function ingestLines(source: unknown, options: IngestOptions, intake: Intake): Promise<void> {
  const ingest = new Ingest(options);
  const { done } = ingest;
  const joiner = new LineJoiner((lines) => {
    if (done.bytes === 0) refuseUtf16(lines);
    intake.prepare();
    stageLines(lines, (count, starts) => {
      intake.sink(count, starts);
      done.keys += count;
    });
    done.bytes += lines.length;
  });
  return ingest.run(async () => {
    for await (const item of iterate(source, options.signal)) {
      ingest.check();
      const chunk = checkBytes("Each chunk", item);
      for (let at = 0; at === 0 || at < chunk.length; at += STEP_BYTES) {
        joiner.push(chunk.subarray(at, at + STEP_BYTES));
        await ingest.step();
      }
    }
    // A cancelled stream just ends, perhaps in the middle of a line.
    ingest.check();
    joiner.end();
  });
}
