import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/files.js";
import { ROOT } from "../support/programs.js";

const tour = (args, folder) =>
  spawnSync(process.execPath, ["examples/tour.mjs", ...args], {
    cwd: ROOT,
    env: { ...process.env, INIT_CWD: folder },
    encoding: "utf8",
  });

test("npm start finds every word and every generated key", () => {
  const { status, stdout } = tour([]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/found ([\d,]{7}) of \1 keys.*found 5,000,000 of 5,000,000 keys/s);
});

test("npm start -- FILE takes the user's file, from the user's folder", () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "my keys.txt"), "\ufeffé\r\n\r\nb\rc");
  expect(tour(["my keys.txt"], folder).stdout).toContain("found 3 of 3 keys");
  expect(tour(["missing.txt"], folder)).toMatchObject({ status: 2, stderr: expect.stringContaining("missing.txt") });
});
