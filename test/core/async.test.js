import { Readable } from "node:stream";
import { BloomFilter } from "bloomery";
import { describe, expect, test } from "vitest";
import { named, utf8 } from "../support/keys.js";

const empty = () => new BloomFilter({ capacity: 100_000, errorRate: 1e-9 });

describe.each([
  ["addManyAsync", "keys", (text) => text],
  ["addManyAsync", "arrays", (text) => [text]],
  ["addLinesAsync", "lines", (text) => utf8(`${text}\n`)],
])("%s on %s", (call, _, itemOf) => {
  test("lets a timer abort a source that is always ready, and closes it", async () => {
    let closed;
    const isClosed = new Promise((resolve) => (closed = resolve));
    async function* endless() {
      try {
        while (true) yield itemOf("key");
      } finally {
        closed(true);
      }
    }
    const filter = empty();
    await expect(filter[call](endless(), { signal: AbortSignal.timeout(5) })).rejects.toThrow(/timeout/);
    expect([await isClosed, filter.has("key")]).toEqual([true, true]);
  });

  test("obeys the signal while the source stalls, and adds nothing later", async () => {
    const controller = new AbortController();
    let resume;
    async function* stalling() {
      yield itemOf("before");
      await new Promise((resolve) => {
        resume = resolve;
        controller.abort(new Error("stop"));
      });
      yield itemOf("after");
    }
    const filter = empty();
    await expect(filter[call](stalling(), { signal: controller.signal })).rejects.toThrow("stop");
    resume();
    await new Promise(setImmediate);
    expect([filter.has("before"), filter.has("after")]).toEqual([true, false]);
  });

  test("adds nothing once the signal has fired", async () => {
    const filter = empty();
    await expect(filter[call]([itemOf("a")], { signal: AbortSignal.abort("no") })).rejects.toBe("no");
    expect(filter.has("a")).toBe(false);
  });

  test("reports only keys that are in the filter, and ends with the total", async () => {
    const keys = named("k", 3000, 1000);
    const filter = empty();
    const reports = [];
    const onProgress = (done) => reports.push({ ...done, isIn: filter.has(keys[done.keys - 1]) });
    expect(await filter[call](Readable.from(keys.map(itemOf)), { onProgress })).toBe(3000);
    expect(reports.length).toBeGreaterThan(2);
    expect(reports.every(({ isIn }) => isIn)).toBe(true);
    expect(reports.at(-1)).toMatchObject({ keys: 3000, bytes: call === "addLinesAsync" ? 18_000 : 15_000 });
  });

  test("passes on the source's error", async () => {
    async function* failing() {
      yield itemOf("a");
      throw new Error("source");
    }
    await expect(empty()[call](failing())).rejects.toThrow("source");
  });
});

test("an aborted ReadableStream is cancelled, and its unfinished line is no key", async () => {
  const controller = new AbortController();
  let reason;
  const stream = new ReadableStream({
    start: (source) => source.enqueue(utf8("whole\nhal")),
    cancel: (why) => {
      reason = why;
    },
  });
  const filter = empty();
  const onProgress = () => setImmediate(() => controller.abort("enough"));
  await expect(filter.addLinesAsync(stream, { signal: controller.signal, onProgress })).rejects.toBe("enough");
  await new Promise(setImmediate);
  expect([reason, stream.locked, filter.has("whole"), filter.has("hal")]).toEqual(["enough", false, true, false]);
});

test("a source may reuse its chunk", async () => {
  async function* reused() {
    const chunk = new Uint8Array(4);
    for (const part of ["al\nb", "eta\n", "gamm", "a\nde"]) {
      chunk.set(utf8(part));
      yield chunk;
    }
  }
  const filter = empty();
  expect(await filter.addLinesAsync(reused())).toBe(4);
  expect([...filter.hasMany(["al", "beta", "gamma", "de"])]).toEqual([1, 1, 1, 1]);
});

test("one huge chunk does not hold up the event loop", async () => {
  let hasTicked = false;
  setImmediate(() => (hasTicked = true));
  await empty().addLinesAsync([new Uint8Array(5e6).fill(10)]);
  expect(hasTicked).toBe(true);
});

test("wrong sources are refused with a hint", async () => {
  await expect(empty().addManyAsync(Readable.from([utf8("a\nb")]))).rejects.toThrow(/addLinesAsync/);
  await expect(
    empty().addManyAsync([
      ["a", "b"],
      ["c", null],
    ]),
  ).rejects.toThrow(/index 3 /);
  await expect(empty().addLinesAsync(Readable.from(["text"]))).rejects.toThrow(TypeError);
  for (const source of ["abc", utf8("abc"), null, {}]) {
    await expect(empty().addManyAsync(source)).rejects.toThrow(TypeError);
    await expect(empty().addLinesAsync(source)).rejects.toThrow(TypeError);
  }
});

test("a controller in the place of its signal is named", async () => {
  await expect(empty().addManyAsync([], { signal: new AbortController() })).rejects.toThrow(/signal.*AbortController/);
});
