import sqlite from "node-sqlite3-wasm";
import { expect, onTestFinished, test } from "vitest";
import { Recommender } from "../../examples/recommendations/recommender.mjs";
import { named } from "../support/keys.js";
import { runExample } from "./run-example.js";

test("each visit shows the next films", async () => {
  const output = await runExample("recommendations");
  expect(output).toContain("Visit 3 of user 7: film-7, film-8, film-9");
  expect(Number(output.match(/1000 users, (\d+) bytes each/)[1])).toBeLessThan(1500);
});

test("a user never gets an item twice, misses few, and does not affect another", () => {
  const database = new sqlite.Database(":memory:");
  onTestFinished(() => database.close());
  const items = named("item", 1000);
  const shown = Array.from({ length: 30 }, () => new Recommender(database).recommend(1, items, 40)).flat();
  expect(new Set(shown).size).toBe(shown.length);
  expect(shown.length).toBeGreaterThan(980);
  expect(new Recommender(database).recommend(2, items, 2)).toEqual(["item0", "item1"]);
});
