// The three members of the MurmurHash family that other programs use. They read up to 15 bytes past a key's end.

const C1: u64 = 0x87c37b91114253d5;
const C2: u64 = 0x4cf5ad432745937f;
const MULTIPLIER_64A: u64 = 0xc6a4a7935bd1e995;

/** The first `length` bytes at `at`, from 0 to 7, padded with zeros. */
function loadShort(at: usize, length: u32): u64 {
  return load<u64>(at) & ((u64(1) << (length * 8)) - 1);
}

function mixFirst(word: u64): u64 {
  return rotl<u64>(word * C1, 31) * C2;
}

function mixSecond(word: u64): u64 {
  return rotl<u64>(word * C2, 33) * C1;
}

function finishHalf(half: u64): u64 {
  half = (half ^ (half >> 33)) * 0xff51afd7ed558ccd;
  half = (half ^ (half >> 33)) * 0xc4ceb9fe1a85ec53;
  return half ^ (half >> 33);
}

/** MurmurHash3 x64 128 with seed 0, as two lanes. */
export function murmur128(at: usize, length: u32): v128 {
  let first: u64 = 0;
  let second: u64 = 0;
  for (const end = at + (length & ~15); at < end; at += 16) {
    first = (rotl<u64>(first ^ inline.always(mixFirst(load<u64>(at))), 27) + second) * 5 + 0x52dce729;
    second = (rotl<u64>(second ^ inline.always(mixSecond(load<u64>(at, 8))), 31) + first) * 5 + 0x38495ab5;
  }
  const short = inline.always(loadShort(at + (length & 8), length & 7));
  first ^= inline.always(mixFirst(select<u64>(load<u64>(at), short, length & 8))) ^ length;
  second ^= inline.always(mixSecond(select<u64>(short, 0, length & 8))) ^ length;
  first += second;
  second = inline.always(finishHalf(second + first));
  first = inline.always(finishHalf(first)) + second;
  return i64x2(first, second + first);
}

function absorb(hash: u32, word: u32): u32 {
  return rotl<u32>(hash ^ (rotl<u32>(word * 0xcc9e2d51, 15) * 0x1b873593), 13) * 5 + 0xe6546b64;
}

/** Spark's MurmurHash3 x86 32. Unlike the standard one, it takes each byte of the tail as a signed word. */
export function sparkMurmur32(at: usize, length: u32, hash: u32): i32 {
  const end = at + length;
  for (; at + 4 <= end; at += 4) hash = inline.always(absorb(hash, load<u32>(at)));
  for (; at < end; at++) hash = inline.always(absorb(hash, u32(i32(load<i8>(at)))));
  hash ^= length;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return i32(hash ^ (hash >> 16));
}

export function murmur64A(at: usize, length: u32, seed: u64): u64 {
  let hash = seed ^ (u64(length) * MULTIPLIER_64A);
  for (const end = at + (length & ~7); at < end; at += 8) {
    const word = load<u64>(at) * MULTIPLIER_64A;
    hash = (hash ^ ((word ^ (word >> 47)) * MULTIPLIER_64A)) * MULTIPLIER_64A;
  }
  if (length & 7) hash = (hash ^ inline.always(loadShort(at, length & 7))) * MULTIPLIER_64A;
  hash = (hash ^ (hash >> 47)) * MULTIPLIER_64A;
  return hash ^ (hash >> 47);
}
