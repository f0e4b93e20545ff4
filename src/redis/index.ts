export type { RedisClient } from "./client.js";
export { RedisDedupeError } from "./failures.js";
export { RedisFilter, type RedisFilterOptions, type RedisFilterStats } from "./filter.js";
