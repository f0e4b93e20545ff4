import { plan as planFor } from "../../filters/plan.js";
import { hashFloor } from "../../sizing/rate.js";
import { formatTable, print } from "../output.js";
import { formatCount, formatRate, formatSize } from "../units.js";

export interface PlanFlags {
  capacity: number;
  rate?: number;
  layout?: "blocked" | "classic";
  json?: boolean;
}

const USUAL_RATES = [0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-9];

export async function plan({ capacity, rate, layout = "blocked", json }: PlanFlags): Promise<void> {
  const rates = rate === undefined ? USUAL_RATES.filter((usual) => usual > hashFloor(capacity)) : [rate];
  const plans = rates.map((errorRate) => ({
    capacity,
    errorRate,
    layout,
    ...planFor({ capacity, errorRate, layout }),
  }));
  if (json) return print(`${JSON.stringify(rate === undefined ? plans : plans[0], null, 2)}\n`);

  const rows = plans.map(({ errorRate, byteLength, bitsPerKey, hashes, expectedErrorRate, fitsInMemory }) => [
    formatRate(errorRate),
    formatSize(byteLength),
    formatCount(byteLength),
    bitsPerKey.toFixed(2),
    `${hashes}`,
    formatRate(expectedErrorRate),
    fitsInMemory ? "" : "over the limit of 4 GiB in memory",
  ]);
  await print(formatTable([["rate", "size", "bytes", "bits a key", "hashes", "expected rate", ""], ...rows]));
}
