import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { inject } from "vitest";
import { ROOT } from "../support/programs.js";

export const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** What a program prints. If it fails, the error shows both of its outputs. */
export async function run(program, args, cwd, env = {}) {
  const options = { cwd, env: { ...process.env, ...env }, timeout: 600_000 };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

export function npmInstall(folder, args) {
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return run("npm", ["install", "--no-audit", "--no-fund", ...args], folder);
}

async function install(folder) {
  if (!existsSync(join(ROOT, "build/full.stamp"))) throw new Error("dist/ is not complete: run `npm run build`");
  // No scripts: `prepare` could rebuild dist/ while other tests read it.
  await run("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], ROOT);
  renameSync(join(folder, `${MANIFEST.name}-${MANIFEST.version}.tgz`), join(folder, "packed.tgz"));
  // The dependencies come from the clone, so no registry is needed.
  const dependencies = Object.keys(MANIFEST.dependencies).map((name) => join(ROOT, "node_modules", name));
  await npmInstall(folder, ["--offline", "--ignore-scripts", "--install-links", "./packed.tgz", ...dependencies]);
  cpSync(join(ROOT, "test/runtimes/app"), join(folder, "app"), { recursive: true });
}

/** A project outside the clone, with packed.tgz installed, and test/runtimes/app as app/. All suites share it. */
export async function packedProject() {
  const project = join(inject("packedFolder"), "project");
  if (!existsSync(project)) {
    const draft = mkdtempSync(`${project}-`);
    await install(draft);
    try {
      renameSync(draft, project);
    } catch (error) {
      // Another suite may have been quicker.
      if (!existsSync(project)) throw error;
    }
  }
  return project;
}
