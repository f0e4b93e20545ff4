import { FilterError } from "bloomery";
import { BloomFiltersJson, BloomfilterJson, GuavaFilter, ParquetFilter } from "bloomery/interop";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expectSameBytes, filterError } from "../support/expect.js";
import { named, utf8 } from "../support/keys.js";
import { CLASSES, fileWith, VARIANTS } from "./formats.js";

const KEYS = named("k", 20);
const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");

/** Whatever opens must hold a key that it is given, also after a save. Anything else must be a FilterError. */
function expectWorksOrRefuses(Class, open) {
  let filter;
  try {
    filter = open();
    filter.addMany(["fresh", "keys"]);
  } catch (error) {
    if (error instanceof FilterError) return;
    throw error;
  }
  expect([...Class.fromBytes(filter.toBytes()).hasMany(["fresh", "keys"])]).toEqual([1, 1]);
}

describe.each(VARIANTS)("%s", (_, Class, options) => {
  const file = fileWith(Class, KEYS, { capacity: 10, ...options });

  test("every cut, and a byte too many, is refused", () => {
    for (let length = 0; length < file.length; length++) {
      expect(() => Class.fromBytes(file.subarray(0, length))).toThrow(filterError("CORRUPT"));
    }
    expect(() => Class.fromBytes(Uint8Array.of(...file, 0))).toThrow(filterError("CORRUPT"));
  });

  test("is refused by the other formats", () => {
    for (const Other of Object.values(CLASSES)) {
      if (Other !== Class) expect(() => Other.fromBytes(file)).toThrow(FilterError);
    }
  });

  test("opens at any alignment, and copies", () => {
    const shifted = Uint8Array.of(0, ...file);
    const filter = Class.fromBytes(shifted.subarray(1));
    shifted.fill(0);
    expectSameBytes(filter.toBytes(), file);
  });

  test("a changed header gives a working filter or a FilterError", () => {
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff));
    const edits = fc.array(fc.tuple(fc.oneof(fc.nat(19), fc.nat(130)), byte), { minLength: 1, maxLength: 3 });
    const check = (changes) => {
      const changed = Buffer.alloc(file.length + 512);
      changed.set(file);
      for (const [at, value] of changes) changed[at] = value;
      const open = (length) => Class.fromBytes(changed.subarray(0, length));
      // Repairs the length to what the changed header calls for.
      const repaired = () => {
        try {
          return open(file.length);
        } catch (error) {
          const wanted = /header calls for (\d+)/.exec(error.message);
          if (!wanted) throw error;
          return open(Number(wanted[1]));
        }
      };
      expectWorksOrRefuses(Class, repaired);
    };
    fc.assert(fc.property(edits, check), { seed: 7, numRuns: 1000 });
  });
});

describe.each([BloomfilterJson, BloomFiltersJson])("JSON format %#", (Class) => {
  const json = new Class({ capacity: 10 }).toJSON();

  test("a changed field gives a working filter or a FilterError", () => {
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 1 }),
      fc.double(),
      fc.integer({ min: -1, max: 130 }),
      fc.array(fc.integer()),
      fc.record({ size: fc.constant(96), content: fc.oneof(fc.base64String(), fc.string()) }),
      fc.constantFrom(undefined, 2 ** 32, 2 ** 52, 95.5),
    );
    const check = (name, value) => expectWorksOrRefuses(Class, () => Class.fromJSON({ ...json, [name]: value }));
    fc.assert(fc.property(fc.constantFrom(...Object.keys(json)), value, check), { seed: 7, numRuns: 1500 });
  });

  test("text may be indented, and start with a byte order mark", () => {
    const text = `\ufeff${JSON.stringify(json, null, 2)}\r\n`;
    expect(Class.fromJSON(text).toJSON()).toEqual(json);
    expect(Class.fromBytes(utf8(text)).toJSON()).toEqual(json);
  });

  test("refuses what is no object", () => {
    for (const text of ["null", "5", "{}"]) expect(() => Class.fromJSON(text)).toThrow(filterError("CORRUPT"));
    for (const value of [null, 5, utf8("{}")]) expect(() => Class.fromJSON(value)).toThrow(TypeError);
  });
});

test("bloomfilter may leave out its version and m", () => {
  expect(BloomfilterJson.fromJSON({ k: 2, buckets: [1] }).toJSON()).toEqual({ version: 1, m: 32, k: 2, buckets: [1] });
});

const UNIONS = "1c1c0000 1c1c0000 1c1c0000";
const parquet = (header) => ParquetFilter.fromBytes(Buffer.concat([hex(header), Buffer.alloc(32)]));

test.each([
  [/version 0\.0/, () => BloomfilterJson.fromJSON("[1,-2]")],
  [/version 0\.0/, () => BloomfilterJson.fromJSON({ m: 32, k: 1, buckets: { 0: 1 }, _locations: { 0: 0 } })],
  [/version is 2/, () => BloomfilterJson.fromJSON({ version: 2, k: 1, buckets: [0] })],
  [/version 1,/, () => BloomFiltersJson.fromJSON({ type: "BloomFilter", _size: 2, _nbHashes: 1, _filter: [0, 1] })],
  [/CuckooFilter/, () => BloomFiltersJson.fromJSON({ type: "CuckooFilter" })],
  [/use writeTo/, () => GuavaFilter.fromBytes(hex("aced00057372"))],
  [/strategy is 2/, () => GuavaFilter.fromBytes(hex("0201000000010000000000000000"))],
  [/version is 3/, () => CLASSES.spark.fromBytes(hex("00000003"))],
  [/32-bit hash/, () => CLASSES.redisbloom.fromBytes(fileWith(CLASSES.redisbloom, []).with(12, 1))],
  [/whole Parquet file/, () => ParquetFilter.fromBytes(utf8("PAR1..."))],
  [/hash is choice 2/, () => parquet("1540 1c1c0000 1c2c0000 1c1c0000 00")],
])("what would be misread is refused: %s", (message, open) => {
  expect(open).toThrow(filterError("UNSUPPORTED_VERSION"));
  expect(open).toThrow(message);
});

test("a Parquet header may have long field ids and unknown fields", () => {
  // True, i64, binary, a list of i32, a map from i32 to binary, a double, and a struct with a byte.
  const unknown = "11 16ff01 18026162 19250204 1b015802 0161 170000000000000000 1c130700";
  for (const header of [`050240 ${UNIONS} 00`, `1540 ${UNIONS} ${unknown} 00`]) {
    expect(parquet(header).bits).toBe(256);
    expect(ParquetFilter.byteLengthOf(hex(header))).toBe(hex(header).length + 32);
  }
  for (const rest of ["19f3ffffffffffffff7f", "1c".repeat(100_000)]) {
    expect(() => parquet(`1540 ${UNIONS} ${rest}`)).toThrow(filterError("CORRUPT"));
  }
});
