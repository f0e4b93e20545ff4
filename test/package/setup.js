// Vitest's global setup. It only makes a folder: the first suite that needs the packed package installs it there.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup(project) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "bloomery-packed-")));
  project.provide("packedFolder", folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
