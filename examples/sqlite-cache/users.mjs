// A filter in front of a table: a lookup of an address that is not there almost never reaches the database.

import { BloomFilter } from "bloomery";
import { loadFile, saveFile } from "bloomery/node";

export class Users {
  /** The lookups that reached the database. */
  queries = 0;

  /**
   * @param {import("node-sqlite3-wasm").Database} database
   * @param {BloomFilter} filter
   * @param {string} filterPath
   */
  constructor(database, filter, filterPath) {
    this.database = database;
    this.filter = filter;
    this.filterPath = filterPath;
  }

  /**
   * @param {import("node-sqlite3-wasm").Database} database
   * @param {string} filterPath
   */
  static async open(database, filterPath) {
    // AUTOINCREMENT never gives an id twice, so every row after a position is one that the filter has not met.
    database.exec(`CREATE TABLE IF NOT EXISTS users (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      email TEXT NOT NULL UNIQUE COLLATE NOCASE
    )`);
    const filter = await loadFile(filterPath, { kind: "bloom" }).catch((error) => {
      if (error.code !== "ENOENT") throw error;
      // The filter must treat as equal whatever the column does, and NOCASE folds exactly A to Z.
      return new BloomFilter({ capacity: 1_000_000, ignoreAsciiCase: true, metadata: { lastId: 0 } });
    });
    const users = new Users(database, filter, filterPath);
    return { users, rowsRead: users.catchUp() };
  }

  /**
   * Adds the rows that are new since the last call, and returns their number. Call it after anything else has
   * inserted rows: until then `find` misses them. A changed address must be added to the filter by whoever changes it.
   */
  catchUp() {
    const cursor = this.database.prepare("SELECT id, email FROM users WHERE id > ? ORDER BY id");
    let { lastId } = this.filter.metadata;
    let rows = 0;
    function* emails() {
      for (const row of cursor.iterate([lastId])) {
        lastId = row.id;
        rows++;
        yield row.email;
      }
    }
    try {
      this.filter.addMany(emails());
    } finally {
      cursor.finalize();
    }
    // The position moves only after the keys are in. It is saved in the same file, so the two cannot part.
    this.filter.metadata.lastId = lastId;
    return rows;
  }

  /** @param {string[]} emails */
  register(emails) {
    this.database.run("INSERT OR IGNORE INTO users (email) SELECT value FROM json_each(?)", [JSON.stringify(emails)]);
    this.catchUp();
  }

  /** The user's row, or null. @param {string} email */
  find(email) {
    if (!this.filter.has(email)) return null;
    this.queries++;
    return this.database.get("SELECT id, email FROM users WHERE email = ?", [email]);
  }

  save() {
    return saveFile(this.filter, this.filterPath);
  }
}
