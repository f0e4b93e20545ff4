// Quoted cells, through csv-parse.

import { type Options, parse } from "csv-parse/sync";
import { codeOf } from "../messages.js";
import { CR, LF } from "./records.js";

export interface Dialect {
  delimiter: string;
  hasQuotes: boolean;
  /** Whether a space follows each delimiter, as in a table typed by hand. */
  isSpaced: boolean;
  /** "latin1" keeps raw bytes. */
  encoding: "utf8" | "latin1";
}

/** A record that is not an empty line, and where it lies in the text, without its line ending. */
export interface Row {
  cells: string[];
  start: number;
  end: number;
}

const BOM = Buffer.from("\ufeff");

function optionsOf({ delimiter, hasQuotes, isSpaced, encoding }: Dialect): Options {
  return {
    delimiter: Buffer.from(delimiter),
    quote: hasQuotes ? '"' : false,
    ltrim: isSpaced,
    encoding,
    // Left to itself, the parser takes the first line ending that it meets for the only one.
    record_delimiter: ["\n", "\r\n", "\r"],
    relax_column_count: true,
    skip_empty_lines: true,
  };
}

/** As for plain lines, a BOM may start any line, since files get concatenated. */
export function withoutBoms(text: Buffer): Buffer {
  if (!text.includes(BOM)) return text;
  return Buffer.from(text.toString("latin1").replace(/^(\xef\xbb\xbf)+/gm, ""), "latin1");
}

function skipBreaks(text: Buffer, at: number): number {
  while (text[at] === LF || text[at] === CR) at++;
  return at;
}

/** Hands over up to `limit` rows. Returns where a row starts whose quote is still open at the end, if there is one. */
export function parseRows(text: Buffer, dialect: Dialect, take: (row: Row) => void, limit = -1): number | undefined {
  let done = 0;
  try {
    parse(text, {
      ...optionsOf(dialect),
      // 5" disk is a cell.
      relax_quotes: true,
      to: limit,
      on_record(cells: string[], { bytes }) {
        let end = bytes;
        while (text[end - 1] === LF || text[end - 1] === CR) end--;
        take({ cells, start: skipBreaks(text, done), end });
        done = bytes;
        return null;
      },
    });
  } catch (error) {
    if (codeOf(error) === "CSV_QUOTE_NOT_CLOSED") return skipBreaks(text, done);
    throw error;
  }
}

/** Whether an opening quote that was never closed has run on to some later row's quote, and swallowed the rows between. */
export function hasRunawayQuote(text: Buffer, dialect: Dialect, { cells, start, end }: Row): boolean {
  // The parser gives the opening quote back to a cell that it could not close properly.
  if (!cells.some((cell) => cell[0] === '"' && /[\r\n]/.test(cell))) return false;
  try {
    parse(text.subarray(start, end), optionsOf(dialect));
    return false;
  } catch {
    return true;
  }
}

export function isFilled(cell: string): boolean {
  return cell.trim() !== "";
}
