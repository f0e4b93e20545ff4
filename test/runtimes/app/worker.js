import { portable } from "./portable.js";
import { runSuite } from "./suite.js";

// A filter can be made at start-up, where a Worker has no I/O, timers or random numbers.
const atStartUp = portable.core.BloomFilter.from(["early"]);
let kept;

export default {
  async fetch(request, { ORIGIN }) {
    if (request.url.endsWith("/suite")) return Response.json(await runSuite(portable, ORIGIN));
    kept ??= await portable.remote.openRemote(`${ORIGIN}/large?slow`, { cacheBytes: 0, concurrency: 1, maxAgeMs: 0 });
    return Response.json(atStartUp.has("early") && (await kept.has("Key 1")));
  },
};
