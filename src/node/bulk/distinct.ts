// From a HyperLogLog to a capacity. It uses only + - * /, which every engine rounds alike.

export const REGISTERS = 0x10000;
const MAX_RANK = 49;
// Four standard errors of 1.04 / sqrt(REGISTERS): about one set in 30,000 has more keys than that allows for.
const MARGIN = 1.01625;

export function mergeRegisters(ours: Uint8Array, theirs: Uint8Array): void {
  for (let at = 0; at < REGISTERS; at++) if (theirs[at] > ours[at]) ours[at] = theirs[at];
}

/** x + x^2 + 2 x^4 + 4 x^8 + ..., which stands in for the empty registers. */
function sigma(x: number): number {
  let sum = x;
  for (let weight = 1, before = -1; sum !== before; weight *= 2) {
    x *= x;
    before = sum;
    sum += x * weight;
  }
  return sum;
}

/** Otmar Ertl's improved estimator, which needs no table of biases, less its term for counts near 2^64. */
function estimateDistinct(registers: Uint8Array): number {
  const counts = new Uint32Array(MAX_RANK + 1);
  for (let at = 0; at < REGISTERS; at++) counts[registers[at]]++;
  if (counts[0] === REGISTERS) return 0;
  let sum = 0;
  for (let rank = MAX_RANK; rank > 0; rank--) sum = (sum + counts[rank]) / 2;
  sum += REGISTERS * sigma(counts[0] / REGISTERS);
  return (REGISTERS * REGISTERS) / (2 * Math.LN2 * sum);
}

/** Room for the distinct hashes that the registers have seen, and at least 1. */
export function capacityOf(registers: Uint8Array): number {
  return Math.max(1, Math.ceil(estimateDistinct(registers) * MARGIN));
}
