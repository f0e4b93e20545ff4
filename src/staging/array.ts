// Stages an array of keys: the hottest JavaScript of the package.
//
// One character past Latin-1 makes V8 join the whole batch as two-byte text, which it encodes several times as slowly.
// While a few keys of each batch are like that, they are left out of the join and encoded one by one. Testing each
// key costs about as much as ten two-byte characters, so that is done only after a batch that had some.

import { BATCH, ENDS, JOINED_STARTS, STARTS } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";
import { encoder, type Sink } from "./key.js";
import { BATCH_UNITS, type Stager, stageJoined } from "./stager.js";

const WIDE = /[\u0100-\uffff]/;
const MIN_MEAN_UNITS = 16;
// After a batch in which picking did not pay, this many go by without it.
const REST_BATCHES = 64;

type WideKey = [index: number, key: string];

let spareEnds: Uint32Array | undefined;
let isPicking = false;
let rest = 0;

/** Puts the keys that were left out behind the joined text, each in the place of an empty key. */
function withWideKeys(wide: WideKey[], sink: Sink): Sink {
  return (count) => {
    const { words, text } = workspace();
    words.copyWithin(STARTS / 4, JOINED_STARTS / 4, JOINED_STARTS / 4 + count);
    let end = words[ENDS / 4 + count - 1];
    for (const [index, key] of wide) {
      words[STARTS / 4 + index] = end;
      end += encoder.encodeInto(key, text.subarray(end)).written;
      words[ENDS / 4 + index] = end;
    }
    sink(count, STARTS);
  };
}

/** It gathers into locals alone, so a getter that calls into a filter does no harm. */
export function stageArray(keys: readonly unknown[], sink: Sink, stager: Stager, first: number): void {
  const ends = spareEnds ?? new Uint32Array(BATCH);
  spareEnds = undefined;
  for (let at = 0; at < keys.length; ) {
    const limit = Math.min(BATCH, keys.length - at);
    const wide: WideKey[] | undefined = isPicking ? [] : undefined;
    let text = "";
    let count = 0;
    let key: unknown;
    for (let units = 0, room = BATCH_UNITS; count < limit; count++) {
      key = keys[at + count];
      if (typeof key !== "string") break;
      room -= key.length;
      if (room < 0) break;
      if (wide !== undefined && WIDE.test(key)) {
        wide.push([count, key]);
      } else {
        units += key.length;
        text += key;
      }
      ends[count] = units;
    }
    if (count > 0) {
      stager.flush();
      const space = workspace();
      space.words.set(ends.subarray(0, count), ENDS / 4);
      const bytes = stageJoined(space, text, count, wide ? withWideKeys(wide, sink) : sink);
      if (wide) {
        isPicking = wide.length > 0 && wide.length < count / 8;
        rest = REST_BATCHES;
      } else {
        isPicking = bytes > text.length && text.length > count * MIN_MEAN_UNITS && --rest < 0;
      }
      at += count;
    }
    if (count < limit) stager.push(key, first + at++);
  }
  spareEnds = ends;
}
