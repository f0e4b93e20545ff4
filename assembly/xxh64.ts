// XXH64, the hash of keys and the checksum of files.

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;

function round(lane: u64, word: u64): u64 {
  return rotl<u64>(lane + word * PRIME_2, 31) * PRIME_1;
}

function mergeLane(hash: u64, lane: u64): u64 {
  return (hash ^ inline.always(round(0, lane))) * PRIME_1 + PRIME_4;
}

function foldWord(hash: u64, at: usize): u64 {
  return rotl<u64>(hash ^ inline.always(round(0, load<u64>(at))), 27) * PRIME_1 + PRIME_4;
}

function foldByte(hash: u64, at: usize): u64 {
  return rotl<u64>(hash ^ (u64(load<u8>(at)) * PRIME_5), 11) * PRIME_1;
}

export function xxh64(at: usize, length: u32, seed: u64): u64 {
  let hash = seed + PRIME_5;
  if (length >= 32) {
    let a = seed + PRIME_1 + PRIME_2;
    let b = seed + PRIME_2;
    let c = seed;
    let d = seed - PRIME_1;
    const stripesEnd = at + (length & ~31);
    do {
      a = inline.always(round(a, load<u64>(at)));
      b = inline.always(round(b, load<u64>(at, 8)));
      c = inline.always(round(c, load<u64>(at, 16)));
      d = inline.always(round(d, load<u64>(at, 24)));
      at += 32;
    } while (at < stripesEnd);
    hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18);
    hash = inline.always(mergeLane(hash, a));
    hash = inline.always(mergeLane(hash, b));
    hash = inline.always(mergeLane(hash, c));
    hash = inline.always(mergeLane(hash, d));
  }
  hash += length;

  // No loops here: V8 would check the stack in each.
  if (length & 16) {
    hash = inline.always(foldWord(inline.always(foldWord(hash, at)), at + 8));
    at += 16;
  }
  if (length & 8) {
    hash = inline.always(foldWord(hash, at));
    at += 8;
  }
  if (length & 4) {
    hash = rotl<u64>(hash ^ (u64(load<u32>(at)) * PRIME_1), 23) * PRIME_2 + PRIME_3;
    at += 4;
  }
  if (length & 2) {
    hash = inline.always(foldByte(inline.always(foldByte(hash, at)), at + 1));
    at += 2;
  }
  if (length & 1) hash = inline.always(foldByte(hash, at));

  hash = (hash ^ (hash >> 33)) * PRIME_2;
  hash = (hash ^ (hash >> 29)) * PRIME_3;
  return hash ^ (hash >> 32);
}
