import { portable } from "./portable.js";
import { runSuite } from "./suite.js";

globalThis.runSuite = (origin) => runSuite(portable, origin);
