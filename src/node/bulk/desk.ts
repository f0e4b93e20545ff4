import binary from "../../../build/bulk.wasm";
import { createMemory } from "../../kernel/memory.js";
import { WasmModule } from "../../kernel/wasm-module.js";
import { REGISTERS } from "./distinct.js";
import { TASK_KEYS } from "./job.js";

/** The exports of assembly/modules/bulk.ts. */
interface BulkKernel {
  observe(hashes: number, count: number, registers: number): void;
  sortByRange(hashes: number, count: number, pages: number, ranges: number, sorted: number, ends: number): void;
}

const bulk = /* @__PURE__ */ new WasmModule<BulkKernel>(binary);

// The registers lie at address 0.
const RANGE_ENDS = REGISTERS;
const UNSORTED = RANGE_ENDS + 0x100;
const SORTED = UNSORTED + TASK_KEYS * 8;

/** Where one thread keeps the hashes of a task. Unlike the workspace, it survives calls into filters. */
export class Desk {
  private readonly memory = createMemory(SORTED + TASK_KEYS * 8);
  private readonly kernel = bulk.on(this.memory);
  readonly hashes: BigUint64Array = new BigUint64Array(this.memory.buffer, UNSORTED, TASK_KEYS);
  /** A HyperLogLog of all that was observed. */
  readonly registers: Uint8Array = new Uint8Array(this.memory.buffer, 0, REGISTERS);

  observe(count: number): void {
    this.kernel.observe(UNSORTED, count, 0);
  }

  /** The first `count` hashes, apart for each of `ranges` ranges of a blocked filter with `pages` pages. */
  sortByRange(count: number, pages: number, ranges: number): BigUint64Array[] {
    const { buffer } = this.memory;
    this.kernel.sortByRange(UNSORTED, count, pages, ranges, SORTED, RANGE_ENDS);
    const bounds = [SORTED, ...new Uint32Array(buffer, RANGE_ENDS, ranges)];
    return bounds.slice(1).map((end, range) => new BigUint64Array(buffer, bounds[range], (end - bounds[range]) / 8));
  }
}
