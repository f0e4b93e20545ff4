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

function skipBlankLines(text: Buffer, start: number, end: number): number {
  const blank = /^\s*[\r\n]/.exec(text.toString("utf8", start, end));
  return start + Buffer.byteLength(blank?.[0] ?? "");
}

/**
 * Reads up to `limit` rows from an offset, and says where the next one starts. `isOpen` means that the text ends inside
 * a quote of that row.
 */
export function parseRows(
  text: Buffer,
  from: number,
  dialect: Dialect,
  limit: number,
): { rows: Row[]; next: number; isOpen: boolean } {
  const rows: Row[] = [];
  let next = skipBreaks(text, from);
  try {
    parse(text.subarray(from), {
      ...optionsOf(dialect),
      // 5" disk is a cell.
      relax_quotes: true,
      to: limit,
      on_record(cells: string[], { bytes }) {
        let end = from + bytes;
        while (text[end - 1] === LF || text[end - 1] === CR) end--;
        // With `ltrim` the parser passes over a line of spaces as an empty one.
        if (dialect.isSpaced) next = skipBlankLines(text, next, end);
        rows.push({ cells, start: next, end });
        next = skipBreaks(text, end);
        return null;
      },
    });
  } catch (error) {
    if (codeOf(error) === "CSV_QUOTE_NOT_CLOSED") return { rows, next, isOpen: true };
    throw error;
  }
  return { rows, next: rows.length < limit ? text.length : next, isOpen: false };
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
