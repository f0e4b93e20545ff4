// Lookups of the cubic walk, four keys at a time. The npm formats hash so cheaply that the probe is most of their cost.

import { STEP_OFFSET } from "./hash";

/** For a value that is a 32-bit integer, signed or not. */
function floorModulo(value: i64, modulus: u32): u32 {
  const sign = u32(value >> 63);
  return (((u32(value) ^ sign) % modulus) ^ sign) + (modulus & sign);
}

function loadReduced(hashes: usize, modulus: u32): v128 {
  return i32x4(
    inline.always(floorModulo(load<i64>(hashes), modulus)),
    inline.always(floorModulo(load<i64>(hashes, 8), modulus)),
    inline.always(floorModulo(load<i64>(hashes, 16), modulus)),
    inline.always(floorModulo(load<i64>(hashes, 24), modulus)),
  );
}

function addModulo(a: v128, b: v128, moduli: v128): v128 {
  const sum = i32x4.add(a, b);
  return i32x4.min_u(sum, i32x4.sub(sum, moduli));
}

/** As `test`, where `count` is a multiple of 4 and `positions` < `modulus` < 2^31. */
export function testCubicLanes(bits: usize, modulus: u32, positions: u32, hashes: usize, count: u32, out: usize): u32 {
  const moduli = i32x4.splat(modulus);
  const ones = i32x4.splat(1);
  let total: u32 = 0;
  for (const end = out + count; out < end; out += 4, hashes += 32) {
    let sums = inline.always(loadReduced(hashes, modulus));
    let steps = inline.always(loadReduced(hashes + STEP_OFFSET, modulus));
    let increments = ones;
    // Only the lowest byte of a lane counts.
    let missing = i32x4.splat(0);
    for (let left = positions; left; left--) {
      const offsets = i32x4.shr_u(sums, 3);
      let bytes = i32x4.splat(load<u8>(bits + i32x4.extract_lane(offsets, 0)));
      bytes = v128.load8_lane(bits + i32x4.extract_lane(offsets, 1), bytes, 4);
      bytes = v128.load8_lane(bits + i32x4.extract_lane(offsets, 2), bytes, 8);
      bytes = v128.load8_lane(bits + i32x4.extract_lane(offsets, 3), bytes, 12);
      const masks = i8x16.swizzle(i64x2(0x8040201008040201, 0), v128.and(sums, i32x4.splat(7)));
      missing = v128.or(missing, v128.andnot(masks, bytes));
      sums = inline.always(addModulo(sums, steps, moduli));
      steps = inline.always(addModulo(steps, increments, moduli));
      increments = i32x4.add(increments, ones);
    }
    const found = v128.and(i8x16.eq(missing, i32x4.splat(0)), ones);
    const results = i32x4.extract_lane(i8x16.swizzle(found, i32x4.splat(0x0c080400)), 0);
    store<u32>(out, results);
    total += popcnt(results);
  }
  return total;
}
