// Prints the headline timings of whichever runtime runs this file, as JSON. Arguments: keys, rounds.

import { measureHeadline } from "./headline.js";
import { nativeBaseline } from "./native.js";

console.log(JSON.stringify(measureHeadline(Number(process.argv[2]), Number(process.argv[3]), nativeBaseline())));
