// Finds a table's separator, its header and the key's column, from its first rows.

import { listed, quoted } from "../messages.js";
import { counted } from "../units.js";
import type { InputFlags } from "./records.js";
import { type Dialect, isFilled, parseRows, type Row } from "./rows.js";

/** A header must be among this many rows. */
const SAMPLE_ROWS = 100;
/** So many rows of one width show what the table is, so a pipe need not send more. */
const STEADY_ROWS = 6;
const SEPARATORS = [",", ";", "\t"];
/** The delimiter of a table with one column, whose cells may hold bare commas. */
const NO_SEPARATOR = "\0";
/** Excel's `sep=;`, as any separator splits it. */
const SEPARATOR_LINE = /^sep=.?$/;

const NUMBER = /^[\W\d]*\d[\W\d]*$/;
/** What a value may look like, and a column's name never does: a number or date, an address, a URL, a digest. */
const VALUE_SHAPES = [NUMBER, /\w@\w/, /:\/\//, /^[\da-f-]{16,}$/i];

export interface Table {
  dialect: Dialect;
  /** From 0. */
  column: number;
  header?: Row;
  /** Set if the first row could be a header or data, and no flag said which. */
  doubtful?: Row;
  /** The rows above the header that have something in the key's column. */
  passedOver?: Row[];
}

/** The first rows, as one separator splits them. */
interface Sample {
  dialect: Dialect;
  rows: Row[];
  /** The commonest number of cells above 1, and how many rows have it. */
  width: number;
  votes: number;
  isSteady: boolean;
  /** Whether more text could not change it. */
  isFull: boolean;
}

export function normalName(name: string): string {
  return name.normalize("NFKC").replace(/\s/g, "").toLowerCase();
}

function filledIn(row: Row): number {
  return row.cells.filter(isFilled).length;
}

function sampleOf(text: Buffer, dialect: Dialect, isAll: boolean): Sample {
  const parsed = parseRows(text, 0, dialect, SAMPLE_ROWS).rows;
  const rows = parsed.filter((row) => filledIn(row) > 0);
  const isFull = isAll || parsed.length === SAMPLE_ROWS;
  const sample = { dialect, rows, width: 1, votes: 0, isSteady: false, isFull };
  for (const width of new Set(rows.map((row) => row.cells.length))) {
    const votes = rows.filter((row) => row.cells.length === width).length;
    if (width > 1 && votes >= sample.votes) Object.assign(sample, { width, votes });
  }
  const dataRows = rows.filter((row) => row.cells.length === sample.width && filledIn(row) > 1);
  sample.isSteady = dataRows.length >= STEADY_ROWS;
  return sample;
}

/** The row that names the columns, if any does: the first that is about as full as the fullest. */
function likelyHeader({ rows, width }: Sample): Row {
  const full = rows.filter((row) => row.cells.length === width);
  const most = Math.max(...full.map(filledIn));
  return full.find((row) => filledIn(row) > most / 2) ?? rows[0];
}

function withHeader(dialect: Dialect, rows: Row[], header: Row, column: number): Table {
  const [, ...later] = header.cells;
  const isSpaced = later.length > 0 && dialect.encoding === "utf8" && later.every((cell) => cell[0] === " ");
  const passedOver = rows.filter(
    ({ start, cells }) => start < header.start && isFilled(cells[column] ?? "") && !SEPARATOR_LINE.test(cells[0]),
  );
  return { dialect: { ...dialect, isSpaced: isSpaced && dialect.delimiter !== "\t" }, column, header, passedOver };
}

function findNamed(samples: Sample[], name: string): Table | undefined {
  const wanted = normalName(name);
  const isWanted = (cell: string) => normalName(cell.replace(/^ +"(.*)"$/, "$1")) === wanted;
  const found = samples
    .flatMap((sample) => sample.rows.filter((row) => row.cells.some(isWanted)).map((row) => ({ sample, row })))
    .sort((a, b) => a.row.start - b.row.start || b.row.cells.length - a.row.cells.length);
  if (found.length === 0) return undefined;
  // A title may hold the name too, but the header is then fuller than every row above it.
  const isUnderTitle = ({ sample, row }: (typeof found)[number]) =>
    couldBeHeader(row) && sample.rows.every((above) => above.start >= row.start || filledIn(above) < filledIn(row));
  const later = found.filter(({ row }) => row.start > found[0].row.start);
  const { sample, row } = later.find(isUnderTitle) ?? found[0];
  if (filledIn(row) === 1 && !sample.isFull && sample.rows.length - sample.rows.indexOf(row) < STEADY_ROWS) {
    return undefined;
  }

  let columns = [...row.cells.keys()].filter((at) => isWanted(row.cells[at]));
  const exact = columns.filter((at) => row.cells[at] === name);
  if (exact.length === 1) columns = exact;
  if (columns.length > 1) {
    const numbers = columns.map((at) => at + 1).join(" and ");
    throw new Error(`columns ${numbers} are each named ${quoted(name)}; give --column a number, with --header`);
  }
  const delimiter = row.cells.length === 1 && samples.length > 1 ? NO_SEPARATOR : sample.dialect.delimiter;
  return withHeader({ ...sample.dialect, delimiter }, sample.rows, row, columns[0]);
}

function couldBeHeader(row: Row): boolean {
  return !row.cells.some((cell) => VALUE_SHAPES.some((shape) => shape.test(cell.trim())));
}

/** A lost key is worse than a spare one, so a row is a header only if the cells below it are of another shape. */
function isEvidentHeader(row: Row, below: Row[]): boolean {
  const isWords = filledIn(row) > 1 && !/\d/.test(row.cells.join());
  const shapes = isWords ? [...VALUE_SHAPES, /\d/] : VALUE_SHAPES;
  return (
    couldBeHeader(row) &&
    row.cells.some((name, at) => {
      const values = below.map(({ cells }) => (cells[at] ?? "").trim()).filter(isFilled);
      return isFilled(name) && values.length > 0 && shapes.some((shape) => values.every((value) => shape.test(value)));
    })
  );
}

/** A title may mention an address or a URL, but is not one. */
function hasValueIn({ cells }: Row, column: number): boolean {
  const cell = (cells[column] ?? "").trim();
  return NUMBER.test(cell) || (!cell.includes(" ") && VALUE_SHAPES.some((shape) => shape.test(cell)));
}

/** For a table that is said to have a header. Its rows may be ragged, so a doubt goes to the earlier row. */
function statedHeader(sample: Sample, column: number): Row {
  const { rows } = sample;
  const likely = likelyHeader(sample);
  const first = rows.find((row) => filledIn(row) > filledIn(likely) / 2) ?? likely;
  const data = rows.findIndex((row) => hasValueIn(row, column));
  return data >= 0 && rows[data].start <= first.start ? rows[Math.max(0, data - 1)] : first;
}

function findNumbered(sample: Sample, column: number, hasHeader: boolean | undefined): Table {
  const { dialect, rows } = sample;
  if (hasHeader === false) return { dialect, column };
  const isData = (row: Row) => hasValueIn(row, column) && !(hasHeader && row === rows[0]);
  // Only a title, which is less full than the header, may be above it.
  const header = rows.find(
    (row, at) =>
      rows.slice(0, at).every((above) => filledIn(above) < filledIn(row) && !isData(above)) &&
      isEvidentHeader(row, rows.slice(at + 1, at + STEADY_ROWS)),
  );
  if (hasHeader) return withHeader(dialect, rows, header ?? statedHeader(sample, column), column);
  if (header) return { ...withHeader(dialect, rows, header, column), doubtful: header };
  const likely = likelyHeader(sample);
  return { dialect, column, doubtful: filledIn(likely) > 1 && couldBeHeader(likely) ? likely : undefined };
}

/** In a table that was taken for one column, the offset of a row that may have more, or -1. */
export function findUnsplitRow(text: Buffer, { dialect }: Table): number {
  if (dialect.delimiter !== NO_SEPARATOR || !SEPARATORS.some((separator) => text.includes(separator))) return -1;
  return text.toString("latin1").search(/^[^",;\t\r\n]+[,;\t]/m);
}

/** Returns nothing if it needs more of the text, or if `isAll` and there are no rows. */
export function findTable(text: Buffer, extension: string, flags: InputFlags, isAll: boolean): Table | undefined {
  const { column, delimiter } = flags;
  const isCsv = delimiter === undefined || [...SEPARATORS, "|"].includes(delimiter) || /^[ct]sv$/.test(extension);
  const dialectOf = (delimiter: string): Dialect => ({
    delimiter,
    hasQuotes: isCsv && flags.quotes !== false,
    isSpaced: false,
    encoding: flags.encoding === "binary" ? "latin1" : "utf8",
  });
  const isNamed = column !== undefined && !/^\d+$/.test(column);
  const index = Number(column ?? 1) - 1;
  const hasHeader = flags.header ?? (isCsv ? undefined : false);
  if (delimiter !== undefined && column !== undefined && !isNamed && hasHeader === false) {
    return { dialect: dialectOf(delimiter), column: index };
  }

  const separators = delimiter === undefined ? SEPARATORS : [delimiter];
  const samples = separators.map((separator) => sampleOf(text, dialectOf(separator), isAll));
  const named = isNamed ? findNamed(samples, column) : undefined;
  if (named) return named;

  const [best, second] = samples.sort((a, b) => b.votes - a.votes);
  if (!best.isFull && (isNamed || !best.isSteady)) return undefined;
  if (samples.every(({ rows }) => rows.length === 0)) return undefined;
  const isSplit = delimiter !== undefined || best.isSteady || best.votes * 2 >= best.rows.length || index > 0;
  let sample = isSplit && best.votes > 0 ? best : sampleOf(text, dialectOf(delimiter ?? NO_SEPARATOR), isAll);
  if (sample.rows.length === 0) return undefined;

  const names = listed(likelyHeader(sample).cells.map((cell) => cell.trim()));
  if (isNamed) throw new Error(`has no column named ${quoted(column)}; its columns are ${names}`);
  if (column === undefined && sample.width > 1) {
    throw new Error(`has several columns: ${names}; choose one with --column, or take whole lines with --lines`);
  }
  if (sample === best && second?.votes === best.votes) {
    const tied = samples.filter(({ votes }) => votes === best.votes);
    const tabs = tied.find(({ dialect }) => dialect.delimiter === "\t");
    const choices = tied.map(({ dialect }) => quoted(dialect.delimiter)).join(" or ");
    if (!tabs) throw new Error(`its separator could be ${choices}; name it with --delimiter`);
    sample = tabs;
  }
  if (sample.rows.every(({ cells }) => index >= cells.length)) {
    throw new Error(`has no column ${column}, only ${counted(sample.width, "column")}: ${names}`);
  }
  // Lines such as SHA1:count would otherwise pass whole, as a table of one column.
  if (column !== undefined && sample.dialect.delimiter === NO_SEPARATOR && !/^[ct]sv$/.test(extension)) {
    const other = [":", "|"].find((mark) =>
      sample.rows.every(({ cells }) => cells[0].replace("://", "").includes(mark)),
    );
    if (other) throw new Error(`has no comma, semicolon or tab; name its separator, as in --delimiter '${other}'`);
  }
  return findNumbered(sample, index, hasHeader);
}
