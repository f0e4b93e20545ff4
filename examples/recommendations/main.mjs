// node examples/recommendations/main.mjs
// A thousand users each visit three times, and never see a film twice.

import sqlite from "node-sqlite3-wasm";
import { Recommender } from "./recommender.mjs";

const database = new sqlite.Database(":memory:");
const recommender = new Recommender(database);
const popular = Array.from({ length: 100 }, (_, at) => `film-${at + 1}`);

for (let visit = 1; visit <= 3; visit++) {
  const pages = Array.from({ length: 1000 }, (_, user) => recommender.recommend(user, popular, 3));
  console.log(`Visit ${visit} of user 7: ${pages[7].join(", ")}`);
}
const { users, bytes } = database.get("SELECT count(*) AS users, max(length(filter)) AS bytes FROM shown");
console.log(`${users} users, ${bytes} bytes each, with room for 1000 films`);
database.close();
