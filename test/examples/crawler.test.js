import { expect, onTestFinished, test } from "vitest";
import { crawl } from "../../examples/crawler/crawl.mjs";
import { serveSite } from "../../examples/crawler/site.mjs";
import { temporaryFolder } from "../support/files.js";
import { runExample } from "./run-example.js";

test("a second process fetches just the pages that the first left", async () => {
  const folder = temporaryFolder();
  expect(await runExample("crawler", folder)).toContain("Fetched 120 pages");
  expect(await runExample("crawler", folder)).toContain("Fetched 80 pages; 0 are queued");
});

test("a failure between checkpoints loses no page, and repeats only those since the last one", async () => {
  const answered = [];
  let budget = 70;
  const { site, close } = await serveSite(120, (path) => budget-- > 0 && answered.push(path) > 0);
  onTestFinished(close);
  const options = { site, folder: temporaryFolder(), limit: Infinity };
  await expect(crawl(options)).rejects.toThrow("fetch failed");
  budget = Infinity;
  expect(await crawl(options)).toEqual({ fetched: 70, queued: 0 });
  expect(new Set(answered).size).toBe(120);
});
