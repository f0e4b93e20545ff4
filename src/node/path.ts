import { wrongType } from "../arguments.js";
import { paths, urls } from "./builtins.js";

/** Resolved at the call, so that a later `chdir` does not move it. */
export function absolutePath(path: string | URL): string {
  if (path instanceof URL) return urls.fileURLToPath(path);
  if (typeof path !== "string" || path === "") throw wrongType("path", "a file's name or a file: URL", path);
  return paths.resolve(path);
}
