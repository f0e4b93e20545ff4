export { SharedBloomFilter, type SharedHandle } from "./shared-bloom.js";
