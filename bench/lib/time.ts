import { Bench } from "tinybench";

export interface Case {
  /** Untimed, before each run. */
  before?(): unknown;
  /** Returns something that depends on all of its work. */
  run(): unknown;
  /** The keys that one run handles. */
  keys: number;
}

/** Keeps every result alive, so that no engine can drop the work. */
export let consumed: unknown;

/**
 * Nanoseconds a key for each case: its best run. Cases take turns, so a slow spell of the machine falls on all of
 * them, and the first round is also the warm-up.
 */
export function timeCases<Name extends string>(cases: Record<Name, Case>, rounds: number): Record<Name, number> {
  const best = {} as Record<Name, number>;
  for (let round = 0; round < rounds; round++) {
    const bench = new Bench({ time: 0, iterations: 1, warmup: false, throws: true });
    for (const [name, { before, run }] of Object.entries<Case>(cases)) {
      const timed = () => {
        consumed = run();
      };
      bench.add(name, timed, { async: false, beforeEach: () => void before?.() });
    }
    for (const { name, result } of bench.runSync()) {
      if (result.state !== "completed") throw new Error(`${name} ended as ${result.state}`);
      const nanoseconds = (result.latency.min * 1e6) / cases[name as Name].keys;
      best[name as Name] = Math.min(best[name as Name] ?? Infinity, nanoseconds);
    }
  }
  return best;
}
