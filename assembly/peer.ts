// A module has one memory. The shared kernel reaches its own thread's workspace through these imports, which are the
// exports of modules/peer.ts, so threads need no scratch in the memory that they share.

export declare function peek(address: usize): u64;
export declare function poke(address: usize, byte: u32): void;
