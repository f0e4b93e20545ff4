import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { expect, onTestFinished, test } from "vitest";
import { Users } from "../../examples/sqlite-cache/users.mjs";
import { temporaryFolder } from "../support/files.js";
import { named } from "../support/keys.js";
import { runExample } from "./run-example.js";

test("the second run reads only the rows after the saved position, and absent rows cost few queries", async () => {
  const folder = temporaryFolder();
  for (const rows of [0, 500]) {
    const output = await runExample("sqlite-cache", folder);
    expect(output).toContain(`Read ${rows} rows`);
    const [, queries] = output.match(/Found 100 of 10000 addresses with (\d+) queries/);
    expect(Number(queries)).toBeLessThan(200);
  }
});

test("a row that follows a deleted last row is not missed", async () => {
  const database = new sqlite.Database(":memory:");
  onTestFinished(() => database.close());
  const path = join(temporaryFolder(), "users.bloom");
  const first = await Users.open(database, path);
  first.users.register(named("user", 10));
  await first.users.save();
  database.exec("DELETE FROM users WHERE id = 10; INSERT INTO users (email) VALUES ('Newcomer')");

  const { users, rowsRead } = await Users.open(database, path);
  expect(rowsRead).toBe(1);
  expect(users.find("newcomer")).toEqual({ id: 11, email: "Newcomer" });
  expect(users.find("user9")).toBeNull();
});
