// CSV, TSV and plain splits. Text with no quote in it is split as bytes; the rest goes through the CSV parser.

import { ENDS, TEXT } from "../../kernel/addresses.js";
import { workspace } from "../../kernel/workspace.js";
import { MAX_KEY_BYTES } from "../../staging/key.js";
import { CommandError, listed, say, warn } from "../messages.js";
import { counted } from "../units.js";
import { fields } from "./fields.js";
import { findTable, normalName, type Table } from "./find-table.js";
import { type Consumer, type Format, type InputFlags, ParsedKeys, type Piece, stageRecords } from "./records.js";
import { hasRunawayQuote, parseRows, type Row, withoutBoms } from "./rows.js";

const QUOTE = 34;
const SPACE = 32;
const TAB = 9;
// Past this size, text that is held back is parsed again only when it has doubled.
const EAGER_BYTES = 0x4000;
const QUOTE_ADVICE = "if quotes are plain text in this file, use --no-quotes";
const NEVER_CLOSED = `a quote is never closed; ${QUOTE_ADVICE}`;

export class TableFormat implements Format {
  private table?: Table;
  /** Text that cannot be read yet: the first rows, or a row whose quote is open. */
  private held?: Piece;
  private arrived: Buffer[] = [];
  private arrivedBytes = 0;
  private mayBeWhole = false;
  private emptyCells = 0;
  private hasKeys = false;
  private hasWarned = false;

  constructor(
    private readonly name: string,
    private readonly extension: string,
    private readonly flags: InputFlags,
    private readonly consumer: Consumer,
  ) {}

  push(piece: Piece): void {
    if (!this.held) {
      this.read(piece, false);
      return;
    }
    this.arrived.push(Buffer.from(piece.text));
    this.arrivedBytes += piece.text.length;
    this.mayBeWhole ||= !this.table || piece.text.includes(QUOTE);
    const { length } = this.held.text;
    const isDue = this.mayBeWhole && (length < EAGER_BYTES || this.arrivedBytes >= length);
    if (isDue || length + this.arrivedBytes > MAX_KEY_BYTES) this.readHeld(false);
  }

  end(): void {
    this.readHeld(true);
    if (this.emptyCells === 0) return;
    if (!this.hasKeys && !this.table?.header) {
      throw new CommandError(`${this.name}: no line has anything in column ${this.flags.column}; check --delimiter`);
    }
    say(`${this.name}: skipped ${counted(this.emptyCells, "empty cell")}`);
  }

  private readHeld(isLast: boolean): void {
    const piece = this.held?.rest(0, this.arrived);
    this.held = undefined;
    this.arrived = [];
    this.arrivedBytes = 0;
    this.mayBeWhole = false;
    if (piece) this.read(piece, isLast);
  }

  private read(piece: Piece, isLast: boolean): void {
    if (!this.table) {
      this.begin(piece.withText(withoutBoms(piece.text)), isLast);
      return;
    }
    const { delimiter, hasQuotes, isSpaced } = this.table.dialect;
    // Hashing may fold the case of staged text, so a letter cannot be looked for there.
    const isByte = Buffer.byteLength(delimiter) === 1 && !/[a-z]/i.test(delimiter);
    const isPlain = isByte && !isSpaced && !(hasQuotes && piece.text.includes(QUOTE));
    if (isPlain) this.split(piece, this.table);
    else this.parse(piece.withText(withoutBoms(piece.text)), this.table, isLast);
  }

  private begin(piece: Piece, isLast: boolean): void {
    this.table = findTable(piece.text, this.extension, this.flags, isLast);
    if (!this.table) {
      if (!isLast) this.hold(piece, 0, "found no table in the first 16 MiB");
      else if (/[^\s,;|"]/.test(piece.text.toString())) piece.fail(piece.text.indexOf(QUOTE), NEVER_CLOSED);
      return;
    }
    const { header, doubtful, dialect } = this.table;
    if (doubtful) {
      const [role, flag, other] = header ? ["the header", "--no-header", "data"] : ["data", "--header", "the header"];
      say(`${piece.place(doubtful.start)}: took ${listed(doubtful.cells)} as ${role}; ${flag} takes it as ${other}`);
    }
    if (header) {
      const columns = header.cells.map(normalName).join(dialect.delimiter);
      this.consumer.takeHeader?.(piece.text.subarray(header.start, header.end), columns);
    }
    this.read(header ? piece.rest(header.end) : piece, isLast);
  }

  private hold(piece: Piece, offset: number, reasonIfLong: string): void {
    if (piece.text.length - offset > MAX_KEY_BYTES) piece.fail(offset, reasonIfLong);
    this.held = piece.rest(offset);
  }

  /** The columns that a row may fill, or 0 if there is nothing to check. */
  private widthToCheck(): number {
    return this.hasWarned ? 0 : (this.table?.header?.cells.length ?? 0);
  }

  private warnOfWideRow(piece: Piece, offset: number): void {
    this.hasWarned = true;
    warn(`${piece.place(offset)}: more cells than the header has; a separator outside quotes may have moved the key`);
  }

  private split(piece: Piece, { dialect, column }: Table): void {
    const { text } = piece;
    const delimiter = dialect.delimiter.charCodeAt(0);
    const isBlank = (start: number, end: number) => {
      while (start < end && (text[start] === delimiter || text[start] === SPACE || text[start] === TAB)) start++;
      return start === end;
    };
    stageRecords(piece, (count, address, records) => {
      const wide = fields().findCells(TEXT, address, ENDS, count, delimiter, column, this.widthToCheck());
      const { offset, starts, ends } = records;
      if (wide >= 0) this.warnOfWideRow(piece, offset + starts[wide]);

      const { words } = workspace();
      const keyStarts = words.subarray(address / 4);
      const keyEnds = words.subarray(ENDS / 4);
      let kept = 0;
      for (let at = 0; at < count; at++) {
        const start = keyStarts[at];
        const end = keyEnds[at];
        if (start === end || text[offset + start] <= SPACE) {
          if (isBlank(offset + starts[at], offset + ends[at])) continue;
          if (start === end) {
            this.emptyCells++;
            continue;
          }
        }
        if (kept !== at) {
          keyStarts[kept] = start;
          keyEnds[kept] = end;
          starts[kept] = starts[at];
          ends[kept] = ends[at];
        }
        kept++;
      }
      this.hasKeys ||= kept > 0;
      if (kept > 0) this.consumer.take(kept, address, records);
    });
  }

  private parse(piece: Piece, { dialect, column }: Table, isLast: boolean): void {
    const { text } = piece;
    const keys = new ParsedKeys();
    const open = parseRows(text, dialect, (row: Row) => {
      const { cells, start, end } = row;
      if (hasRunawayQuote(text, dialect, row)) piece.fail(start, `a quote is not closed; ${QUOTE_ADVICE}`);
      const width = this.widthToCheck();
      if (width > 0 && cells.length > width && cells.slice(width).some(Boolean)) this.warnOfWideRow(piece, start);
      if (cells.every((cell) => /^[ \t]*$/.test(cell))) return;
      const key = cells[column];
      if (key) keys.add(dialect.encoding === "utf8" ? key : Buffer.from(key, "latin1"), start, end);
      else this.emptyCells++;
      this.hasKeys ||= Boolean(key);
    });
    keys.stage(piece, this.consumer);
    if (open === undefined) return;
    if (isLast) piece.fail(open, NEVER_CLOSED);
    this.hold(piece, open, `a quote is not closed within 16 MiB; ${QUOTE_ADVICE}`);
  }
}
