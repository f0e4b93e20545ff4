// node examples/sqlite-cache/main.mjs FOLDER
// Run it twice on one folder: the second run reads only the rows that came after the first one saved its filter.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { Users } from "./users.mjs";

const folder = process.argv[2];
if (!folder) throw new Error("Name a folder for the database and the filter");
mkdirSync(folder, { recursive: true });

const addresses = (/** @type {string} */ prefix, /** @type {number} */ count) =>
  Array.from({ length: count }, (_, at) => `${prefix}.${at}@example.com`);

const database = new sqlite.Database(join(folder, "users.db"));
const { users, rowsRead } = await Users.open(database, join(folder, "users.bloom"));
console.log(`Read ${rowsRead} rows to catch up`);

const run = `run${users.filter.metadata.lastId}`;
users.register(addresses(`${run}.early`, 20_000));
await users.save();
// These come after the save, as if the program crashed before the next.
users.register(addresses(`${run}.late`, 500));

const asked = [...addresses("RUN0.LATE", 100), ...addresses("stranger", 9_900)];
const found = asked.filter((email) => users.find(email));
console.log(`Found ${found.length} of ${asked.length} addresses with ${users.queries} queries`);
database.close();
