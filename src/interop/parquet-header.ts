// Parquet's BloomFilterHeader, a struct in Thrift's compact protocol. Field 1 is the bitset's size in bytes. Fields 2
// to 4 are unions that name the algorithm, the hash and the compression; only their first choices exist.

import { damaged, unsupported } from "./input.js";

export const FORMAT = "Parquet";
export const BLOCK_BYTES = 32;
export const MAX_BITSET_BYTES = 2 ** 31 - BLOCK_BYTES;

const MAX_DEPTH = 32;
const UNIONS = ["algorithm", "hash", "compression"];

enum Type {
  True = 1,
  False,
  Byte,
  I16,
  I32,
  I64,
  Double,
  Binary,
  List,
  Set,
  Map,
  Struct,
  Uuid,
}

/** Every step takes at least one byte, so no count in the input can keep it running past the input's end. */
class ThriftReader {
  at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  /** Calls `read` for each field of a struct. It must consume the value. */
  fields(read: (id: number, type: Type) => void): void {
    for (let id = 0, head = this.byte(); head !== 0; head = this.byte()) {
      id = head >> 4 ? id + (head >> 4) : this.signed();
      read(id, head & 15);
    }
  }

  signed(): number {
    const zigzag = this.unsigned();
    return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  skipField(type: Type, depth = 0): void {
    // A boolean field's value is its type.
    if (type !== Type.True && type !== Type.False) this.skip(type, depth);
  }

  private skip(type: Type, depth: number): void {
    if (depth > MAX_DEPTH) throw damaged(FORMAT, `its header nests over ${MAX_DEPTH} levels deep`);
    if (type >= Type.True && type <= Type.Byte) this.advance(1);
    else if (type >= Type.I16 && type <= Type.I64) this.unsigned();
    else if (type === Type.Double) this.advance(8);
    else if (type === Type.Uuid) this.advance(16);
    else if (type === Type.Binary) this.advance(this.unsigned());
    else if (type === Type.Struct) this.fields((_, inner) => this.skipField(inner, depth + 1));
    else if (type === Type.List || type === Type.Set) {
      const head = this.byte();
      for (let left = head >> 4 === 15 ? this.unsigned() : head >> 4; left > 0; left--) this.skip(head & 15, depth + 1);
    } else if (type === Type.Map) {
      const entries = this.unsigned();
      const types = entries > 0 ? this.byte() : 0;
      for (let at = 0; at < entries * 2; at++) this.skip(at % 2 ? types & 15 : types >> 4, depth + 1);
    } else throw damaged(FORMAT, `its header has a value of the unknown type ${type}`);
  }

  private advance(length: number): void {
    this.at += length;
    if (this.at > this.bytes.length) throw damaged(FORMAT, `its ${this.bytes.length} bytes end within the header`);
  }

  private byte(): number {
    this.advance(1);
    return this.bytes[this.at - 1];
  }

  private unsigned(): number {
    for (let value = 0, shift = 0; shift < 70; shift += 7) {
      const byte = this.byte();
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value;
    }
    throw damaged(FORMAT, "its header has a number of over 64 bits");
  }
}

/** Reads the header at the start of `bytes`, which may stop short of the bitset. */
export function readHeader(bytes: Uint8Array): { headerBytes: number; bitsetBytes: number } {
  if (String.fromCharCode(...bytes.subarray(0, 4)) === "PAR1") {
    throw unsupported(FORMAT, "it is a whole Parquet file; give the bytes at a column chunk's bloom_filter_offset");
  }
  const reader = new ThriftReader(bytes);
  const missing = new Set(UNIONS);
  let bitsetBytes = 0;
  reader.fields((id, type) => {
    const union = UNIONS[id - 2];
    if (id === 1 && type === Type.I32) bitsetBytes = reader.signed();
    else if (union && type === Type.Struct) {
      reader.fields((choice, inner) => {
        if (choice !== 1 || inner !== Type.Struct) throw unsupported(FORMAT, `its ${union} is choice ${choice}`);
        missing.delete(union);
        reader.skipField(inner);
      });
    } else reader.skipField(type);
  });
  if (missing.size > 0) throw damaged(FORMAT, `its header names no ${[...missing][0]}`);
  if (bitsetBytes < BLOCK_BYTES || bitsetBytes > MAX_BITSET_BYTES || bitsetBytes % BLOCK_BYTES) {
    throw damaged(FORMAT, `its header gives a bitset of ${bitsetBytes} bytes`);
  }
  return { headerBytes: reader.at, bitsetBytes };
}

export function writeHeader(bitsetBytes: number): Uint8Array {
  const size: number[] = [];
  for (let rest = bitsetBytes * 2; rest > 0; rest >>>= 7) size.push((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
  const firstChoice = [0x1c, 0x1c, 0, 0];
  return Uint8Array.of(0x15, ...size, ...firstChoice, ...firstChoice, ...firstChoice, 0);
}
