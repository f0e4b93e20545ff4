// A second reader, which follows docs/format-kinds.md step by step, must agree with the package on every key.

import { expect, test } from "vitest";
import { integers } from "../support/keys.js";
import { descriptionOf, hashOf, regionsOf } from "./files.js";
import { KINDS, now } from "./kinds.js";

const GOLDEN = 0x9e3779b97f4a7c15n;
const u64 = (value) => BigInt.asUintN(64, value);
const doublesOf = (view, count) => Array.from({ length: count }, (_, at) => view.getFloat64(at * 8, true));

function blockedAt(view, offset, bitsPerCounter = 1) {
  const [sections, blocks, pages] = [20, 24, 28].map((at) => view.getUint32(offset + at, true));
  const pageBytes = sections * blocks * 64 * bitsPerCounter;
  return { sections, blocks, pages, pageBytes, byteLength: pages * pageBytes };
}

/** The block, the byte in it and the bit of that byte, for each of a key's bits. */
function placesOf({ sections, blocks, pages }, hash) {
  const page = Number(((hash >> 28n) * BigInt(pages)) >> 36n);
  const places = [];
  for (let section = 0, state = hash; section < sections; section++) {
    const block = (page * sections + section) * blocks + Number(((state & 0xfffffffn) * BigInt(blocks)) >> 28n);
    const choices = u64(state * GOLDEN) ^ (u64(state * GOLDEN) >> 32n);
    for (let column = 0; column < 8; column++) {
      const choice = Number((choices >> BigInt(8 * column)) & 63n);
      places.push({ block, byte: (choice & 0x38) + column, bit: choice & 7 });
    }
    const product = u64(state * 0xbf58476d1ce4e5b9n);
    state = u64(product << 28n) | (product >> 36n);
  }
  return places;
}

function anyRegionHas(file, sizes, isLive = () => true) {
  const regions = regionsOf(file, sizes);
  const has = (bits, size, hash) => placesOf(size, hash).every((p) => (bits[p.block * 64 + p.byte] >> p.bit) & 1);
  return (hash) => Number(regions.some((bits, at) => isLive(at) && has(bits, sizes[at], hash)));
}

const READERS = {
  scalable(file, view) {
    const layers = Array.from({ length: (view.byteLength - 16) / 32 }, (_, at) => blockedAt(view, 16 + 32 * at));
    return anyRegionHas(file, layers);
  },
  windowed(file, view) {
    const [, windowMs, generations, period] = doublesOf(view, 4);
    const current = Math.floor((now() * generations) / windowMs);
    return anyRegionHas(file, Array(generations + 1).fill(blockedAt(view, 32)), (region) => current <= period + region);
  },
  counting(file, view) {
    const size = blockedAt(view, 0, 4);
    const [bits] = regionsOf(file, [size]);
    const counterAt = ({ block, byte, bit }) =>
      [0, 1, 2, 3].reduce((sum, plane) => sum + (((bits[block * 256 + plane * 64 + byte] >> bit) & 1) << plane), 0);
    return (hash) => Math.min(...placesOf(size, hash).map(counterAt));
  },
  fuse(file, view) {
    const [count, , width, length, segments, attempt] = doublesOf(view, 6).map((n) => BigInt(Math.floor(n)));
    const byteLength = Math.ceil(Number((segments * length * width) / 8n) / 16) * 16;
    const [bits] = regionsOf(file, [{ byteLength, pageBytes: 4096 }]);
    const slotAt = (slot) =>
      BigInt(Buffer.from(bits.buffer).readUIntLE(Number((slot * width) / 8n), Number(width / 8n)));
    return (hash) => {
      let x = u64(hash + GOLDEN * attempt);
      x = u64((x ^ (x >> 30n)) * 0xbf58476d1ce4e5b9n);
      x = u64((x ^ (x >> 27n)) * 0x94d049bb133111ebn);
      x ^= x >> 31n;
      const first = ((x >> 28n) * ((segments - 2n) * length)) >> 36n;
      const second = (first + length) ^ ((x >> 18n) & (length - 1n));
      const third = (first + 2n * length) ^ (x & (length - 1n));
      const fingerprint = (u64(x * GOLDEN) >> 32n) & ((1n << width) - 1n);
      return Number(count > 0n && (slotAt(first) ^ slotAt(second) ^ slotAt(third)) === fingerprint);
    };
  },
};

test.each(KINDS.filter(({ kind }) => kind in READERS))("a $kind file reads as its page says", ({ kind, from }) => {
  for (const errorRate of [0.1, 1e-4, 1e-9]) {
    const filter = from([...integers(11_500), ...integers(40).map((key) => key % 3)], { errorRate });
    const file = filter.toBytes();
    const read = READERS[kind](file, descriptionOf(file));
    const asked = [...integers(100), ...integers(500, 11_400)];
    expect(asked.map((key) => read(hashOf(key)))).toEqual(asked.map((key) => filter.count?.(key) ?? +filter.has(key)));
  }
});
