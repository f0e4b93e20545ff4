import { BloomFilter, FilterError, fromBytes } from "bloomery";
import { expect, test } from "vitest";
import { expectSameBytes, filterError } from "../support/expect.js";
import { countOnes, integers, named } from "../support/keys.js";
import { resealHeader } from "../support/reference.js";

const sample = (options) => BloomFilter.from(named("k", 50), { metadata: { v: 1 }, ...options }).toBytes();

function codeOf(bytes) {
  try {
    fromBytes(bytes);
    return "loaded";
  } catch (error) {
    return error instanceof FilterError ? error.code : `${error}`;
  }
}

test.each(["blocked", "classic"])("every capacity to 300 survives a reload in the %s layout", (layout) => {
  for (let capacity = 1; capacity <= 300; capacity++) {
    const keys = integers(capacity);
    expect(countOnes(BloomFilter.fromBytes(BloomFilter.from(keys, { layout }).toBytes()).hasMany(keys))).toBe(capacity);
  }
});

test("a reload keeps the options, copies its input, and takes any alignment", () => {
  const options = { seed: 2 ** 32 - 1, ignoreAsciiCase: true, trim: true, metadata: { é: [null, { a: 1.5 }] } };
  const bytes = sample(options);
  const shifted = Buffer.concat([Buffer.alloc(3), bytes]).subarray(3);
  for (const filter of [BloomFilter.fromBytes(shifted), fromBytes(bytes.slice().buffer, { kind: "bloom" })]) {
    shifted.fill(0);
    expect(filter).toMatchObject({ kind: "bloom", ...options });
    expect(filter.has(" K7 ")).toBe(true);
    expectSameBytes(filter.toBytes(), bytes);
  }
});

test("the order of keys and of metadata names does not change the bytes", () => {
  const keys = named("k", 5000);
  const forward = BloomFilter.from(keys, { metadata: { a: 1, b: { c: 2, d: 3 } } });
  expectSameBytes(
    BloomFilter.from(keys.reverse(), { metadata: { b: { d: 3, c: 2 }, a: 1 } }).toBytes(),
    forward.toBytes(),
  );
});

test.each([{}, { capacity: 4000 }, { capacity: 3500, layout: "classic" }])(
  "every truncation and every flipped bit of %j is refused",
  (options) => {
    const bytes = sample(options);
    const codes = new Set([codeOf(Buffer.concat([bytes, Buffer.alloc(1)]))]);
    for (let at = 0; at < bytes.length; at++) {
      codes.add(codeOf(bytes.subarray(0, at)));
      for (let bit = 1; bit < 256; bit *= 2) {
        bytes[at] ^= bit;
        codes.add(codeOf(bytes));
        bytes[at] ^= bit;
      }
    }
    expect(codes).toEqual(new Set(["CORRUPT", "UNSUPPORTED_VERSION"]));
    expect(codeOf(bytes)).toBe("loaded");
  },
);

test("a whole page in the wrong place, or from another version, is refused", () => {
  const filter = BloomFilter.from(integers(100), { capacity: 20_000 });
  const old = filter.toBytes();
  filter.add("one more");
  const bytes = filter.toBytes();
  const [header, page] = [72, new DataView(bytes.buffer).getUint32(56, true) * 64 + 8];
  expect(codeOf(bytes.slice().copyWithin(header, header + page, header + 2 * page))).toBe("CORRUPT");
  for (let at = header; at < bytes.length; at += page) {
    const mixed = bytes.slice();
    mixed.set(old.subarray(at, at + page), at);
    expect(codeOf(mixed)).toBe("CORRUPT");
  }
});

test.each([
  ["version", 8],
  ["kind", 12],
  ["hash", 13],
  ["flags", 14],
  ["layout", 48],
])("an unknown %s is refused by name", (name, at) => {
  const bytes = sample();
  bytes[at] = 64;
  expect(codeOf(resealHeader(bytes))).toBe("UNSUPPORTED_VERSION");
  expect(() => fromBytes(bytes)).toThrow(name);
});

test("a size in the header is held against the input before it is allocated", () => {
  const bytes = sample();
  new DataView(bytes.buffer).setUint32(60, 2 ** 28, true);
  expect(() => fromBytes(resealHeader(bytes))).toThrow(/header describes \d{11}/);
});

test("the wrong kind, and what is no file", () => {
  expect(() => fromBytes(sample(), { kind: "fuse" })).toThrow(filterError("INCOMPATIBLE"));
  expect(() => fromBytes(sample(), { kind: "cuckoo" })).toThrow(RangeError);
  expect(() => fromBytes("bytes")).toThrow(TypeError);
  expect(() => fromBytes(Buffer.from("<html>"))).toThrow(/Not a bloomery filter/);
});

test("metadata may be 2 KiB of JSON, and no more", () => {
  const filled = (bytes) => ({ a: "x".repeat(bytes - 8) });
  expect(fromBytes(sample({ metadata: filled(2048) })).metadata).toEqual(filled(2048));
  expect(() => sample({ metadata: filled(2049) })).toThrow(RangeError);

  const filter = BloomFilter.from([], { metadata: { kept: true } });
  expect(() => (filter.metadata = filled(2049))).toThrow(RangeError);
  expect(filter.metadata).toEqual({ kept: true });
  filter.metadata.a = "é".repeat(1100);
  expect(() => filter.toBytes()).toThrow(/2048 bytes/);
});

test("metadata that JSON would not bring back is refused", () => {
  const cycle = {};
  cycle.self = cycle;
  for (const value of [NaN, 1n, new Date(), new Map(), () => 1, [undefined], cycle]) {
    expect(() => sample({ metadata: { value } })).toThrow(TypeError);
  }
  for (const metadata of [null, [], "text"]) expect(() => sample({ metadata })).toThrow(TypeError);
  const odd = JSON.parse('{"__proto__":{"polluted":true},"toJSON":"text"}');
  expect(JSON.stringify(fromBytes(sample({ metadata: odd })).metadata)).toBe(JSON.stringify(odd));
});
