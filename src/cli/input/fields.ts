import binary from "../../../build/fields.wasm";
import { TEXT } from "../../kernel/addresses.js";
import { WasmModule } from "../../kernel/wasm-module.js";
import { workspace } from "../../kernel/workspace.js";

/** The exports of assembly/modules/fields.ts, where each is explained. */
interface Fields {
  scanText(text: number, length: number): number;
  findCells(
    text: number,
    starts: number,
    ends: number,
    count: number,
    delimiter: number,
    hasQuotes: boolean,
    column: number,
    width: number,
  ): number;
}

const SCAN_BYTES = 0x4000;
const SCAN_AT = TEXT + 64;

const module = new WasmModule<Fields>(binary);

export function fields(): Fields {
  return module.on(workspace().memory);
}

/** Counts line endings. `before` is the byte ahead of `text`, which may be half of a CRLF. Overwrites staged keys. */
export function scanText(text: Uint8Array, before: number): { endings: number; isAscii: boolean } {
  const { bytes } = workspace();
  const kernel = fields();
  const found = { endings: 0, isAscii: true };
  for (let at = 0; at < text.length; at += SCAN_BYTES) {
    const part = text.subarray(at, at + SCAN_BYTES);
    bytes[SCAN_AT - 1] = at ? text[at - 1] : before;
    bytes.set(part, SCAN_AT);
    const result = kernel.scanText(SCAN_AT, part.length);
    found.endings += result >>> 1;
    if (result & 1) found.isAscii = false;
  }
  return found;
}
