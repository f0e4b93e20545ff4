import { loadFilter } from "../files/load.js";
import type { InputFlags } from "../input/records.js";
import { CommandError } from "../messages.js";
import { print } from "../output.js";

export interface CheckFlags extends InputFlags {
  input?: string[];
  invertMatch?: boolean;
  count?: boolean;
  quiet?: boolean;
}

async function checkKeys(path: string, keys: string[], flags: CheckFlags): Promise<number> {
  if (flags.input) throw new CommandError("give keys as arguments or with --input, not both");
  if ((flags.column ?? flags.delimiter ?? flags.field) !== undefined) {
    throw new CommandError("the arguments after the filter are keys; name a file with --input");
  }
  const answers = (await loadFilter(path)).hasMany(keys);
  const matches = keys.filter((_, at) => answers[at] === (flags.invertMatch ? 0 : 1));
  if (!flags.count && !flags.quiet) await print(matches.map((key) => `${key}\n`).join(""));
  return matches.length;
}

export async function check(path: string, keys: string[], flags: CheckFlags): Promise<void> {
  const hasKeys = keys.length > 0 && `${keys}` !== "-";
  const matches = hasKeys
    ? await checkKeys(path, keys, flags)
    : await (await import("./check-input.js")).checkInput(path, flags);
  process.exitCode = matches > 0 ? 0 : 1;
  if (flags.count && !flags.quiet) await print(`${matches}\n`);
}
