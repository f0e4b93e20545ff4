import { join } from "node:path";
import { fromBytes, plan, WindowedBloomFilter } from "bloomery";
import { loadFile, openFile, saveFile } from "bloomery/node";
import { openRemote } from "bloomery/remote";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { countOnes, integers, mostHits, named, utf8 } from "../support/keys.js";
import { manualClock } from "./kinds.js";

function setUp(options, time = 0) {
  const clock = manualClock(time);
  const filter = new WindowedBloomFilter({
    capacity: 1000,
    windowMs: 1000,
    errorRate: 1e-9,
    now: clock.now,
    ...options,
  });
  return { clock, filter };
}

test("a key lasts from windowMs to a generation longer after it was last added", () => {
  const steps = fc.array(fc.tuple(fc.nat(400), fc.nat(5), fc.constantFrom("add", "addMany", "has")), { size: "large" });
  const times = fc.constantFrom(-3000, 0, 1_700_000_000_123);
  const property = fc.property(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 999 }), times, steps, check);
  fc.assert(property, { seed: 5, numRuns: 100 });

  function check(generations, windowMs, start, actions) {
    const { clock, filter } = setUp({ capacity: 10, generations, windowMs }, start);
    const addedAt = new Map();
    for (const [wait, key, action] of actions) {
      clock.time += wait;
      const calls = {
        add: () => !filter.add(key),
        addMany: () => !filter.addMany([key, key]),
        has: () => filter.has(key),
      };
      const wasPresent = calls[action]();
      const age = clock.time - (addedAt.get(key) ?? -Infinity);
      if (age <= windowMs) expect(wasPresent).toBe(true);
      if (age * generations >= windowMs * (generations + 1)) expect(wasPresent).toBe(false);
      if (action !== "has") addedAt.set(key, clock.time);
    }
  }
});

test.each([
  ["a steady stream", 50, 1000, false],
  ["bursts, back to back", 1001, 20_000, false],
  ["the same keys over and over, and then others", 250, 20_000, true],
])("the rate holds for %s", (_, stepMs, stepKeys, repeats) => {
  const { clock, filter } = setUp({ capacity: 20_000, errorRate: 0.01 });
  const strangers = integers(50_000, 1e9);
  for (let step = 0; step * stepMs < 4000; step++) {
    if (repeats && step % 6 === 5) clock.time += 750;
    filter.addMany(integers(stepKeys, (repeats ? Math.floor((step + 1) / 6) : step) * stepKeys));
    if (stepMs > 50 || step % 10 === 9) {
      expect(countOnes(filter.hasMany(strangers))).toBeLessThan(mostHits(500));
      expect(filter.stats().overCapacity).toBe(false);
    }
    clock.time += stepMs;
  }
});

test.each([0.1, 0.01, 1e-3, 1e-6])("at %f it takes at most 7 times a plain filter's bytes", (errorRate) => {
  for (const capacity of [1000, 100_000]) {
    const { byteLength } = setUp({ capacity, errorRate }).filter.stats();
    expect(byteLength / plan({ capacity, errorRate }).byteLength).toBeLessThan(7);
  }
});

test("stats show a window that is overfull, though no generation is", () => {
  const { clock, filter } = setUp({ capacity: 10_000, errorRate: 0.01 });
  for (let step = 0; step < 4; step++) {
    clock.time = step * 250;
    filter.addMany(integers(3000, step * 3000));
    expect(filter.stats().overCapacity).toBe(step === 3);
  }
  expect(filter.stats().estimatedWindowCount / 12_000).toBeCloseTo(1, 1);
  clock.time = 2000;
  expect(filter.stats()).toMatchObject({ overCapacity: false, estimatedCount: 0, estimatedErrorRate: 0 });
});

test("a clock that steps back forgets nothing early, and clear forgets how far it went", () => {
  const { clock, filter } = setUp({}, 50_000);
  filter.add("before");
  clock.time = 10_000;
  filter.add("during");
  clock.time = 51_000;
  expect(Array.from(filter.hasMany(["before", "during"]))).toEqual([1, 1]);
  clock.time = 10_000;
  filter.clear();
  filter.add("after");
  clock.time = 11_250;
  expect(filter.has("after")).toBe(false);
});

test("it lives through a gap of any length, and thousands of windows, in the memory that it began with", () => {
  const { clock, filter } = setUp({ capacity: 300_000, errorRate: 0.01, windowMs: 1 });
  const memories = vi.spyOn(WebAssembly, "Memory");
  onTestFinished(() => memories.mockRestore());
  const { byteLength } = filter.stats();
  for (let window = 0; window < 2000; window++) {
    clock.time += window === 1000 ? 1e13 : 1;
    expect(filter.add(window)).toBe(true);
    expect(filter.has(window - 2)).toBe(false);
  }
  expect(memories).not.toHaveBeenCalled();
  expect(filter.stats()).toMatchObject({ byteLength, estimatedCount: 2 });
});

test.each(["addMany", "dedupe", "addManyAsync"])(
  "%s dates each key of a slow source by its arrival",
  async (method) => {
    const { clock, filter } = setUp();
    function* slowly() {
      for (const key of ["a", "b", "c", "a", "d"]) {
        clock.time += 600;
        yield key;
      }
    }
    const added = await filter[method](slowly());
    expect(added.length ?? added).toBe(5);
    expect(Array.from(filter.hasMany(["a", "b", "d"]))).toEqual([1, 0, 1]);
    clock.time += 1000;
    expect(Array.from(filter.hasMany(["a", "d"]))).toEqual([0, 1]);
  },
);

const many = named("key", 100_000);
test.each([
  ["addMany", many],
  ["dedupe", many],
  ["addLines", utf8(many.join("\n"))],
])("%s reads the clock again during a long call", (method, input) => {
  let [time, speed] = [0, 0];
  const { filter } = setUp({ capacity: many.length, errorRate: 1e-6, now: () => (time += speed) });
  speed = 600;
  filter[method](input);
  speed = 0;
  time += 1000;
  expect(Array.from(filter.hasMany([many[0], many.at(-1)]))).toEqual([0, 1]);
});

test("a saved filter keeps its keys' ages in every reader", async () => {
  const path = join(temporaryFolder(), "filter.bloom");
  const { clock, filter } = setUp();
  const { now } = clock;
  for (const key of integers(5)) {
    clock.time = key * 250;
    filter.add(key);
  }
  await saveFile(filter, path);
  const bytes = filter.toBytes();
  const opened = openFile(path, { now });
  onTestFinished(() => opened.close());
  const remote = await openRemote({ read: async (offset, length) => bytes.slice(offset, offset + length) }, { now });
  for (const [time, remembered] of [
    [0, 5],
    [1249, 5],
    [1250, 4],
    [1999, 2],
    [2249, 1],
    [2250, 0],
  ]) {
    clock.time = time;
    const loaded = [
      fromBytes(bytes, { now }),
      WindowedBloomFilter.fromBytes(bytes, { now }),
      await loadFile(path, { now }),
    ];
    for (const reader of [...loaded, opened, remote]) {
      expect(Array.from(await reader.hasMany(integers(5)))).toEqual(
        [5, 4, 3, 2, 1].map((n) => Number(n <= remembered)),
      );
    }
  }
});

test("generations that end during a save change nothing in its file", async () => {
  const path = join(temporaryFolder(), "filter.bloom");
  const { clock, filter } = setUp();
  filter.add("old");
  const before = filter.toBytes();
  const saving = saveFile(filter, path);
  for (clock.time = 250; clock.time < 2000; clock.time += 250) filter.add(clock.time);
  await saving;
  expectSameBytes((await loadFile(path)).toBytes(), before);
  expect(Array.from(filter.hasMany(["old", 1750]))).toEqual([0, 1]);
});

test("the default clock is Date.now, and no timer is set", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const filter = new WindowedBloomFilter({ capacity: 10, windowMs: 1000 });
  filter.add("a");
  expect(vi.getTimerCount()).toBe(0);
  vi.advanceTimersByTime(1000);
  expect(filter.has("a")).toBe(true);
  vi.advanceTimersByTime(250);
  expect(filter.has("a")).toBe(false);
});

test("wrong options and a broken clock are refused, and lose nothing", () => {
  const wrongValues = { windowMs: [0.99, 1e14 + 1, Number.NaN], generations: [0, 61, 1.5], capacity: [-1, 1e10] };
  for (const [name, values] of Object.entries(wrongValues)) {
    for (const value of values) expect(() => setUp({ [name]: value })).toThrow(RangeError);
  }
  for (const options of [{ windowMs: "1h" }, { windowMs: undefined }, { capacity: undefined }, { now: 5 }]) {
    expect(() => setUp(options)).toThrow(TypeError);
  }
  for (const windowMs of [1, 1e14]) {
    expect(fromBytes(setUp({ windowMs, generations: 60 }, 1e14).filter.toBytes()).stats().generations).toBe(60);
  }
  const { clock, filter } = setUp();
  filter.add("a");
  for (clock.time of [Number.NaN, Infinity, 1e14 + 1, new Date(), undefined]) {
    expect(() => filter.has("a")).toThrow(/now\(\)/);
  }
  clock.time = 0;
  expect(filter.has("a")).toBe(true);
});
