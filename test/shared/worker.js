import { parentPort, workerData } from "node:worker_threads";
import { SharedBloomFilter } from "bloomery/shared";
import { countOnes, integers } from "../support/keys.js";

const { handle, task, gate, first = 0, count, stop, arrivals } = workerData;
const filter = SharedBloomFilter.attach(handle);

let meetings = 0;

/** Waits for the other of two threads. */
function meet() {
  const all = 2 * ++meetings;
  if (Atomics.add(arrivals, 0, 1) + 1 === all) Atomics.notify(arrivals, 0);
  else Atomics.wait(arrivals, 0, all - 1);
}

const tasks = {
  /** Fills the filter in step with another thread, many times over, and returns how many of its keys were lost. */
  collide() {
    const keys = integers(count, first);
    let lost = 0;
    for (let round = 0; round < 150; round++) {
      meet();
      filter.addMany(keys);
      meet();
      lost += count - countOnes(filter.hasMany(keys));
      meet();
      if (first === 0) filter.clear();
    }
    return lost;
  },
  addMany() {
    const isNew = new Uint8Array(count);
    filter.addMany(integers(count, first), isNew);
    return isNew;
  },
  add: () => Uint8Array.from(integers(count, first), (key) => filter.add(key)),
  /** Adds keys from `first` until `stop[0]` is set or `count` are in, and keeps their number in `stop[1]`. */
  addUntilStopped() {
    for (let done = 0; !Atomics.load(stop, 0) && done < count; Atomics.store(stop, 1, done)) {
      filter.addMany(integers(500, first + done));
      done += 500;
    }
    return Atomics.load(stop, 1);
  },
  addForEver() {
    while (true) filter.addMany(integers(count, first));
  },
};

parentPort.postMessage("ready");
Atomics.wait(gate, 0, 0);
parentPort.postMessage(tasks[task]());
