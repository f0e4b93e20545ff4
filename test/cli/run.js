import { spawn } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BloomFilter, fromBytes } from "bloomery";
import { expect, onTestFinished } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { ROOT } from "../support/programs.js";

export const CLI = join(ROOT, "dist/cli.js");
// Node 20 parses extra certificates at every start, which takes longer than most commands run.
const ENVIRONMENT = { ...process.env, NODE_EXTRA_CA_CERTS: "" };

export const lines = (keys) => keys.map((key) => `${key}\n`).join("");

/** Resolves once `holds` is true after some output. */
function until(stream, holds) {
  return new Promise((resolve) => {
    const look = () => holds() && resolve();
    stream.on("data", look);
    look();
  });
}

/** A folder with `files` in it, and the real command at work there. Arguments are an array, or words with no spaces. */
export function workplace(files = {}) {
  const folder = temporaryFolder();
  const path = (name) => join(folder, name);
  const write = (name, data) => writeFileSync(path(name), data?.toBytes?.() ?? data);
  for (const [name, data] of Object.entries(files)) write(name, data);

  function launch(program, args, env) {
    const child = spawn(program, args, { cwd: folder, env: { ...ENVIRONMENT, TMPDIR: folder, ...env } });
    onTestFinished(() => child.kill("SIGKILL"));
    child.stdin.on("error", () => {});
    const chunks = { stdout: [], stderr: [] };
    for (const name of Object.keys(chunks)) child[name].on("data", (chunk) => chunks[name].push(chunk));
    const text = (name) => Buffer.concat(chunks[name]).toString();
    const done = new Promise((resolve) => {
      child.on("close", (code, signal) =>
        resolve({ code, signal, stdout: text("stdout"), stderr: text("stderr"), bytes: Buffer.concat(chunks.stdout) }),
      );
    });
    return {
      child,
      done,
      printed: (wanted, name = "stdout") => until(child[name], () => text(name).includes(wanted)),
      /** More than a pipe holds, so it resolves only once the command is reading. */
      feed: (data) => new Promise((resolve) => child.stdin.write(data + "\n".repeat(2 ** 20), resolve)),
      finish(input = "") {
        child.stdin.end(input);
        return done;
      },
    };
  }

  const start = (args, env) => launch(process.execPath, [CLI, ...(Array.isArray(args) ? args : args.split(" "))], env);
  const run = (args, input, env) => start(args, env).finish(input);
  const place = {
    path,
    write,
    start,
    run,
    read: (name) => readFileSync(path(name)),
    load: (name) => fromBytes(place.read(name)),
    list: () => readdirSync(folder).sort(),
    /** In the script, `bloomery` is the command. */
    shell: (script) =>
      launch("bash", ["-c", `bloomery() { "$NODE" "$CLI" "$@"; }; export -f bloomery; ${script}`], {
        NODE: process.execPath,
        CLI,
      }).finish(),
    async succeeds(args, input) {
      const result = await run(args, input);
      expect(result.code, result.stderr).toBe(0);
      return result;
    },
    async fails(args, message, input) {
      const result = await run(args, input);
      expectFailure(result, message);
      return result;
    },
    /** Builds from `args`, and holds the file against the library's filter of `keys`. */
    async buildsAs(keys, args, input) {
      const words = Array.isArray(args) ? args : args.split(" ");
      const result = await place.succeeds(["build", "-n", "1000", "-p", "1e-9", "-o", "-", ...words], input);
      expectSameBytes(result.bytes, filterOf(keys).toBytes());
      return result;
    },
  };
  return place;
}

export function expectFailure({ code, stderr }, message) {
  expect(stderr).toMatch(/^bloomery: [^\n]*\n$/);
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
}

export function filterOf(keys, options) {
  return BloomFilter.from(keys, { capacity: 1000, errorRate: 1e-9, ...options });
}
