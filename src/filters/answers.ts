import { checkBytes } from "../arguments.js";
import { RESULTS } from "../kernel/addresses.js";
import { workspace } from "../kernel/workspace.js";

/** Gathers the results of a bulk call, one byte a key, in the caller's array or in one that grows. */
export class Answers {
  private bytes: Uint8Array;
  private length = 0;

  /** `name` is the caller's name for `given`, and `expected` the number of keys, if it is known. */
  constructor(
    private readonly name: string,
    private readonly given: Uint8Array | undefined,
    expected = 0,
  ) {
    this.bytes = given === undefined ? new Uint8Array(expected) : checkBytes(name, given);
    this.makeRoom(expected);
  }

  /** Runs `probe` on a batch, unless its results would not fit, and keeps them. Returns what the probe returns. */
  record(count: number, probe: (count: number) => number): number {
    this.makeRoom(this.length + count);
    const total = probe(count);
    this.bytes.set(workspace().bytes.subarray(RESULTS, RESULTS + count), this.length);
    this.length += count;
    return total;
  }

  finish(): Uint8Array {
    const { bytes, length } = this;
    if (length === bytes.length) return bytes;
    return this.given ? bytes.subarray(0, length) : bytes.slice(0, length);
  }

  private makeRoom(length: number): void {
    const { bytes } = this;
    if (length <= bytes.length) return;
    if (this.given) throw new RangeError(`${this.name} has ${bytes.length} entries, too few for ${length} keys`);
    this.bytes = new Uint8Array(length + bytes.length);
    this.bytes.set(bytes);
  }
}
