// One small filter for each user, of what they have been shown, kept as a blob in a table.

import { BloomFilter } from "bloomery";

export class Recommender {
  /** @param {import("node-sqlite3-wasm").Database} database */
  constructor(database) {
    this.database = database;
    database.exec("CREATE TABLE IF NOT EXISTS shown (user INTEGER PRIMARY KEY, filter BLOB NOT NULL)");
  }

  /**
   * The first `count` of the candidates that the user has never been shown.
   * @param {number} user
   * @param {string[]} candidates Distinct items, the best first.
   * @param {number} count
   */
  recommend(user, candidates, count) {
    const row = this.database.get("SELECT filter FROM shown WHERE user = ?", [user]);
    // A false positive hides an item. With a seed for each user, it is not the same item for those with like histories.
    const shown = row
      ? BloomFilter.fromBytes(row.filter)
      : new BloomFilter({ capacity: 1000, errorRate: 0.01, seed: user >>> 0 });

    // Not `dedupe`, which would also remember the candidates that are left out.
    const wasShown = shown.hasMany(candidates);
    const chosen = candidates.filter((_, at) => !wasShown[at]).slice(0, count);
    shown.addMany(chosen);
    this.database.run("INSERT OR REPLACE INTO shown VALUES (?, ?)", [user, shown.toBytes()]);
    return chosen;
  }
}
