import { SharedBloomFilter } from "bloomery/shared";
import { portable } from "./portable.js";
import { runSuite } from "./suite.js";

globalThis.runSuite = (origin) => runSuite(portable, origin);

// Chromium alone refuses to encode text into shared memory.
globalThis.writeBothWays = () =>
  [portable.core.BloomFilter, SharedBloomFilter].map((Class) => {
    const filter = new Class({ capacity: 100 });
    filter.add("heiå");
    filter.addMany(["a", "日本"]);
    return filter.toBytes().join();
  });
