import { expect } from "vitest";

/** As `toEqual`, which takes seconds on a megabyte. */
export function expectSameBytes(actual, expected) {
  expect(actual.length).toBe(expected.length);
  expect(Buffer.compare(actual, expected), "the bytes differ").toBe(0);
}

/** For `toThrow` and `rejects.toThrow`. */
export const filterError = (code) => expect.objectContaining({ name: "FilterError", code });
