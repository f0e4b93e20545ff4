// Applies a format's key rule in front of the common staging, and keeps arrays on its quick paths.

import { wrongType } from "../arguments.js";
import { BATCH } from "../kernel/addresses.js";
import type { Sink } from "../staging/key.js";
import { isIterable, stageKeys } from "../staging/keys.js";
import type { Key, Keys, PackedKeys } from "../types.js";
import { mayHaveLostSurrogates } from "./kernel.js";
import { convertKey, isWellFormed, type KeyRule, scratch, scratchView } from "./key-rules.js";

/** Whether the common staging already makes the right bytes of all these keys, lone surrogates aside. */
function arePlain({ strings, numbers }: KeyRule, keys: readonly unknown[]): boolean {
  const takesText = strings === "utf8";
  for (let at = 0; at < keys.length; at++) {
    const key = keys[at];
    if (typeof key === "string") {
      if (!takesText) return false;
    } else if (numbers?.width !== 0 || !Number.isSafeInteger(key)) {
      return false;
    }
  }
  return true;
}

const offsetsByWidth: Record<number, Uint32Array> = {};

/** The keys as binary numbers back to back, if they all are such. */
function packNumbers({ numbers }: KeyRule, keys: readonly unknown[]): PackedKeys | undefined {
  if (!numbers?.write) return;
  const { width, holds, write } = numbers;
  for (let at = 0; at < keys.length; at++) {
    const key = keys[at];
    if ((typeof key !== "number" && typeof key !== "bigint") || !holds(key)) return;
    write(scratchView, at * width, key);
  }
  offsetsByWidth[width] ??= Uint32Array.from({ length: BATCH + 1 }, (_, at) => at * width);
  return { bytes: scratch, offsets: offsetsByWidth[width].subarray(0, keys.length + 1) };
}

function* convertEach(rule: KeyRule, keys: Iterable<unknown>, position: number): Generator<Key> {
  for (const key of keys) yield convertKey(rule, key, position++);
}

/** Stages plain keys, and again by the rule those batches that turn out to need it: cheaper than checking each key. */
function stagePlain(rule: KeyRule, keys: readonly Key[], sink: Sink, first: number): void {
  let done = 0;
  const checked: Sink = (count, starts) => {
    const start = done;
    done += count;
    const suspects = rule.mend && mayHaveLostSurrogates(count) ? keys.slice(start, done) : [];
    if (suspects.every((key) => typeof key !== "string" || isWellFormed(key))) sink(count, starts);
    else stageKeys(convertEach(rule, suspects, first + start), sink, first + start);
  };
  stageKeys(keys, checked, first);
}

/** As `stageKeys`, for a collection that `countKeys` has accepted. */
export function stageByRule(rule: KeyRule, keys: Keys, sink: Sink): void {
  if (!isIterable(keys)) {
    if (!rule.bytes) throw wrongType("keys", `an iterable in which each is ${rule.expected}`, keys);
    stageKeys(keys, sink);
  } else if (Array.isArray(keys) || ArrayBuffer.isView(keys)) {
    const list = keys as Key[];
    for (let first = 0; first < list.length; first += BATCH) {
      // A copy, so that no getter can change a key between its check and its use.
      const batch = list.slice(first, first + BATCH);
      if (arePlain(rule, batch)) stagePlain(rule, batch, sink, first);
      else stageKeys(packNumbers(rule, batch) ?? convertEach(rule, batch, first), sink, first);
    }
  } else {
    stageKeys(convertEach(rule, keys, 0), sink);
  }
}
