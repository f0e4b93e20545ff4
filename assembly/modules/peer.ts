// What the shared kernel imports, as ../peer.ts declares it.

export function peek(address: usize): u64 {
  return load<u64>(address);
}

export function poke(address: usize, byte: u32): void {
  store<u8>(address, byte);
}
