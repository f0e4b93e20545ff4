import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { onTestFinished } from "vitest";

/** Runs a task of worker.js in a thread that is attached to `filter`, and waits until it is about to begin. */
export async function startThread(filter, task, data = {}) {
  const gate = data.gate ?? new Int32Array(new SharedArrayBuffer(4)).fill(1);
  const workerData = { ...data, gate, task, handle: filter.share() };
  const worker = new Worker(new URL("./worker.js", import.meta.url), { workerData });
  onTestFinished(() => worker.terminate());
  const result = new Promise((resolve, reject) => {
    worker.on("message", (message) => message !== "ready" && resolve(message)).on("error", reject);
  });
  await once(worker, "message");
  return { worker, result };
}

/** Runs a task in one thread for each of `shares`, all from the same moment. */
export async function race(filter, task, shares) {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const threads = await Promise.all(shares.map((share) => startThread(filter, task, { ...share, gate })));
  Atomics.store(gate, 0, 1);
  Atomics.notify(gate, 0);
  return Promise.all(threads.map(({ result }) => result));
}
