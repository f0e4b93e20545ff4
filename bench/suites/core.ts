import { barChart } from "../lib/charts.js";
import { type Call, type Capacity, measureHeadline, speedup, type Timings, timeRatio } from "../lib/headline.js";
import { SHAPES } from "../lib/keys.js";
import { nativeBaseline } from "../lib/native.js";
import { figure, geometricMean, type Report, type SuiteOptions, type Table, type Target } from "../lib/report.js";

const LABELS: Record<Call, string> = {
  peerAdd: "bloomfilter add",
  peerTest: "bloomfilter test",
  add: "add",
  has: "has",
  addMany: "addMany",
  hasMany: "hasMany",
  addLines: "addLines",
  strictLines: "addLines at 1e-6",
  native: "native C, lines",
};

const GOALS = {
  "1M": { addMany: 4.5, hasMany: 4.5, addLines: 6, add: 2, has: 2, overNative: 1.8, strict: 2 },
  "10M": { addMany: 6, hasMany: 6, addLines: 6.5, add: 1.7, has: 1.7, overNative: 1.6, strict: 2.5 },
};

function tableOf(capacity: Capacity, timings: Timings[Capacity]): Table {
  const rows = (Object.keys(LABELS) as Call[]).flatMap((call) => {
    const times = timings[call];
    const ratio = /^(peer|strict)/.test(call) ? "" : `${figure(speedup(timings, call))}×`;
    return times ? [[LABELS[call], ...times, geometricMean(times), ratio]] : [];
  });
  const head = [`ns a key, capacity ${capacity}`, ...SHAPES, "mean", "over bloomfilter"];
  return { id: `core-${capacity}`, title: `Capacity ${capacity}`, head, rows };
}

function targetsOf(capacity: Capacity, timings: Timings[Capacity]): Target[] {
  const { overNative, strict, ...speedups } = GOALS[capacity];
  const targets: Target[] = Object.entries(speedups).map(([call, atLeast]) => ({
    name: `${call} over bloomfilter, ${capacity}`,
    measured: speedup(timings, call as Call),
    atLeast,
  }));
  const atStrictRate = timeRatio(timings, "strictLines", "addLines");
  targets.push({ name: `addLines time at 1e-6 over 1%, ${capacity}`, measured: atStrictRate, atMost: strict });
  if (timings.native) {
    const measured = timeRatio(timings, "addLines", "native");
    targets.push({ name: `addLines time over native, ${capacity}`, measured, atMost: overNative });
  }
  return targets;
}

function headlineOf(timings: Timings): Table {
  const rows = (["addLines", "addMany", "hasMany", "add", "has"] as const).map((call) => [
    `\`${call}\``,
    ...Object.values(timings).map((times) => `${figure(speedup(times, call))}×`),
  ]);
  const head = ["speed over `bloomfilter` 1.1.0", ...Object.keys(timings).map((capacity) => `capacity ${capacity}`)];
  return { id: "headline", title: "For the README", head, rows };
}

export function run({ quick }: SuiteOptions): Report {
  const timings = measureHeadline(quick ? 10_000 : 1e6, quick ? 1 : 15, nativeBaseline());
  const capacities = Object.keys(timings) as Capacity[];
  const bars = (["addLines", "addMany", "add", "peerAdd"] as const).map((call) => ({
    label: call === "peerAdd" ? "bloomfilter 1.1.0 add" : `bloomery ${call}`,
    value: 1000 / geometricMean(timings["10M"][call] ?? []),
    isOurs: call !== "peerAdd",
  }));
  return {
    tables: [...capacities.map((capacity) => tableOf(capacity, timings[capacity])), headlineOf(timings)],
    targets: capacities.flatMap((capacity) => targetsOf(capacity, timings[capacity])),
    charts: { "speed.svg": barChart("Millions of keys added a second, in a filter for 10 million keys at 1%", bars) },
  };
}
