import { BATCH, HASHES, RESULTS } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import { STEPS } from "./kernel.js";

const places = /* @__PURE__ */ new Uint16Array(BATCH);
const results = /* @__PURE__ */ new Uint8Array(BATCH);

/** The keys of a batch that a chain of filters has yet to decide. Their hashes stay in order at the front of HASHES. */
export class Undecided {
  length: number;

  constructor(private readonly count: number) {
    this.length = count;
    for (let at = 0; at < count; at++) {
      places[at] = at;
      results[at] = 0;
    }
  }

  /** After a test of them all: gives `result` to those that were found. */
  decideFound(result: 0 | 1): void {
    const { bytes, words } = workspace();
    let kept = 0;
    for (let at = 0; at < this.length; at++) {
      if (bytes[RESULTS + at]) {
        results[places[at]] = result;
        continue;
      }
      for (let half = 0; half < 2; half++) {
        words[HASHES / 4 + kept * 2 + half] = words[HASHES / 4 + at * 2 + half];
        words[STEPS / 4 + kept * 2 + half] = words[STEPS / 4 + at * 2 + half];
      }
      places[kept++] = places[at];
    }
    this.length = kept;
  }

  /** After a probe of the first `count`: gives them its results. */
  decideFirst(count: number): void {
    const { bytes } = workspace();
    for (let at = 0; at < count; at++) results[places[at]] = bytes[RESULTS + at];
    if (count < this.length) {
      places.copyWithin(0, count, this.length);
      for (const base of [HASHES, STEPS]) bytes.copyWithin(base, base + count * 8, base + this.length * 8);
    }
    this.length -= count;
  }

  /** Fills RESULTS for the whole batch, with 0 for keys that are still undecided, and returns their sum. */
  finish(): number {
    const { bytes } = workspace();
    let total = 0;
    for (let at = 0; at < this.count; at++) {
      bytes[RESULTS + at] = results[at];
      total += results[at];
    }
    return total;
  }
}
