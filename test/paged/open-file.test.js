import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openFile, saveFile } from "bloomery/node";
import { expect, test } from "vitest";
import { filterError } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { countOnes } from "../support/keys.js";
import { fileWith, MEMBERS, STRANGERS, sample } from "./samples.js";

const { bytes } = sample();

test("reads only a key's page, so damage elsewhere fails only the keys that lie there", () => {
  const filter = openFile(pathToFileURL(fileWith(bytes.slice().fill(0, 600_000))));
  const outcomes = MEMBERS.map((key) => {
    try {
      return filter.has(key);
    } catch (error) {
      return error.code;
    }
  });
  filter.close();
  expect(new Set(outcomes)).toEqual(new Set([true, "CORRUPT"]));
});

test("keeps answering from the version that it opened after a save replaces it", async () => {
  const path = fileWith(bytes);
  const filter = openFile(path);
  await saveFile(sample({ seed: 1 }, STRANGERS).filter, path);
  expect(countOnes(filter.hasMany(MEMBERS))).toBe(MEMBERS.length);
  filter.close();
});

test("a file that is overwritten in place is CHANGED, and one that is cut is CORRUPT", () => {
  const path = fileWith(bytes);
  const filter = openFile(path);
  truncateSync(path, 100);
  expect(() => filter.has(MEMBERS[0])).toThrow(filterError("CORRUPT"));
  writeFileSync(path, sample({}, STRANGERS).bytes);
  expect(() => filter.has(MEMBERS[0])).toThrow(filterError("CHANGED"));
  expect(() => filter.hasMany(MEMBERS)).toThrow(filterError("CHANGED"));
  filter.close();
});

test("is CLOSED after close, also for a cached page", () => {
  const filter = openFile(fileWith(bytes));
  filter.has("a");
  filter.close();
  filter.close();
  expect(() => filter.has("a")).toThrow(filterError("CLOSED"));
  expect(() => filter.hasMany(["a"])).toThrow(filterError("CLOSED"));
});

test("passes the system's errors through", () => {
  const folder = temporaryFolder();
  expect(() => openFile(join(folder, "missing"))).toThrow(expect.objectContaining({ code: "ENOENT" }));
  expect(() => openFile(folder)).toThrow(expect.objectContaining({ code: "EISDIR" }));
  expect(() => openFile(3)).toThrow(TypeError);
});

test.skipIf(process.platform === "win32")("refuses a pipe without waiting for a writer", () => {
  const path = join(temporaryFolder(), "pipe");
  execFileSync("mkfifo", [path]);
  expect(() => openFile(path)).toThrow("is not a regular file");
});

test.skipIf(!existsSync("/dev/fd"))("leaves no descriptor open when it refuses a file", () => {
  const path = fileWith(Buffer.concat([bytes, Buffer.of(0)]));
  const before = readdirSync("/dev/fd").length;
  for (let round = 0; round < 20; round++) expect(() => openFile(path)).toThrow(filterError("CORRUPT"));
  expect(readdirSync("/dev/fd").length).toBe(before);
});
