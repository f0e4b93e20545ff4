// node examples/crawler/main.mjs FOLDER
// Fetches 120 pages of a site of 200. Run it again on the same folder, and it fetches the other 80.

import { mkdirSync } from "node:fs";
import { crawl } from "./crawl.mjs";
import { serveSite } from "./site.mjs";

const folder = process.argv[2];
if (!folder) throw new Error("Name a folder for the crawler's state");
mkdirSync(folder, { recursive: true });

const { site, close } = await serveSite(200);
const { fetched, queued } = await crawl({ site, folder, limit: 120 }).finally(close);
console.log(`Fetched ${fetched} pages; ${queued} are queued`);
