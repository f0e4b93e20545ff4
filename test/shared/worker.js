import { parentPort, workerData } from "node:worker_threads";
import { SharedBloomFilter } from "bloomery/shared";
import { integers } from "../support/keys.js";

const { handle, task, gate, first = 0, count, stop } = workerData;
const filter = SharedBloomFilter.attach(handle);

const tasks = {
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
