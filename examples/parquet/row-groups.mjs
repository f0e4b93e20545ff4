// Lists the row groups of a Parquet file that can hold a value. It reads the footer and the filters, and no data.

import { ParquetFilter } from "bloomery/interop";
import { parquetMetadataAsync, parquetSchema } from "hyparquet";

// Most footers fit; hyparquet reads again for one that does not.
const FOOTER_BYTES = 4096;
// A filter's header has 15 to 19 bytes, unless a later writer adds fields.
const HEADER_BYTES = 256;

/** By the column's physical type. */
const KEY_TYPES = {
  BYTE_ARRAY: "string",
  FIXED_LEN_BYTE_ARRAY: "string",
  INT32: "int32",
  INT64: "int64",
  FLOAT: "float",
  DOUBLE: "double",
};
// Other annotations, such as DECIMAL and TIMESTAMP, store something else than the value that one would type.
const LITERAL_TYPES = /^(STRING|UTF8|ENUM|JSON|INTEGER|U?INT_\d+)$/;

/** @returns {Generator<[string, import("hyparquet").SchemaElement]>} */
function* columnsOf(/** @type {import("hyparquet").SchemaTree} */ node) {
  if (node.element.type) yield [node.path.join("."), node.element];
  for (const child of node.children) yield* columnsOf(child);
}

/** The keys that a filter may hold for a value that is typed as text. */
function keysOf(/** @type {string} */ text, /** @type {import("hyparquet").SchemaElement} */ element) {
  const { name, type, logical_type, converted_type } = element;
  const annotation = logical_type?.type ?? converted_type;
  if (!KEY_TYPES[type] || (annotation && !LITERAL_TYPES.test(annotation))) {
    throw new Error(`${name} has the type ${annotation ?? type}; this example knows only text and plain numbers`);
  }
  if (KEY_TYPES[type] === "string") return [text];

  if (type === "FLOAT" || type === "DOUBLE") {
    if (text.trim() === "" || Number.isNaN(Number(text)))
      throw new Error(`${name} holds numbers, and "${text}" is none`);
    // Filters hash the bit pattern, and the two zeros are equal values with different patterns.
    return Number(text) === 0 ? [0, -0] : [Number(text)];
  }

  if (!/^\s*[+-]?\d+\s*$/.test(text)) throw new Error(`${name} holds integers, and "${text}" is none`);
  const bits = type === "INT32" ? 32 : 64;
  const isUnsigned = logical_type?.isSigned === false || converted_type?.startsWith("UINT");
  const value = BigInt(text);
  const fits = value === (isUnsigned ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value));
  // An unsigned value is stored as the signed one with the same bits.
  return fits ? [BigInt.asIntN(bits, value)] : [];
}

/**
 * @param {import("hyparquet").AsyncBuffer} file A local file or a URL, as hyparquet opens it.
 * @param {string} column Its name, with dots if it is nested.
 * @param {string} value
 * @returns {Promise<number[]>}
 */
export async function rowGroupsThatMayHold(file, column, value) {
  const metadata = await parquetMetadataAsync(file, { initialFetchSize: FOOTER_BYTES });
  const columns = new Map(columnsOf(parquetSchema(metadata)));
  const element = columns.get(column);
  if (!element) throw new Error(`There is no column "${column}". The columns are ${[...columns.keys()].join(", ")}`);
  const keys = keysOf(value, element);

  const found = [];
  for (const [index, group] of metadata.row_groups.entries()) {
    const chunk = group.columns.find(({ meta_data }) => meta_data?.path_in_schema.join(".") === column)?.meta_data;
    // Without a filter, nothing rules the row group out.
    if (chunk?.bloom_filter_offset === undefined) {
      found.push(index);
      continue;
    }
    const start = Number(chunk.bloom_filter_offset);
    const read = (/** @type {number} */ length) => file.slice(start, Math.min(start + length, file.byteLength));
    const length = chunk.bloom_filter_length ?? ParquetFilter.byteLengthOf(await read(HEADER_BYTES));
    const filter = ParquetFilter.fromBytes(await read(length), { keyType: KEY_TYPES[element.type] });
    if (filter.hasMany(keys).includes(1)) found.push(index);
  }
  return found;
}
