import { constants } from "node:os";
import { showStatus } from "./messages.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs the exit handlers, which remove temporary files, and then dies of the signal, so that a calling shell stops. */
export function dieOf(signal: NodeJS.Signals): never {
  showStatus("");
  process.once("exit", () => {
    // Only now: with no listener, a second signal would cut the other handlers short.
    process.removeAllListeners(signal);
    if (process.platform !== "win32") process.kill(process.pid, signal);
  });
  process.exit(128 + constants.signals[signal]);
}

/** From now on a signal leaves no temporary file. With `stop`, the first only aborts that, with its name as the reason. */
export function handleSignals(stop?: AbortController): void {
  for (const signal of SIGNALS) {
    process.on(signal, () => (stop && !stop.signal.aborted ? stop.abort(signal) : dieOf(signal)));
  }
}
