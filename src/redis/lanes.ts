/** Commands in flight for one call: small ones, and those that carry a whole shard. */
export const SMALL_LANES = 256;
export const SHARD_LANES = 4;

/**
 * Runs `task` for each index below `count`, at most `lanes` at once. After a failure it starts no more, but it lets
 * the others end before it rejects, so that nothing is written behind the caller's back.
 */
export async function inLanes(count: number, lanes: number, task: (index: number) => Promise<unknown>): Promise<void> {
  const failures: unknown[] = [];
  let next = 0;
  const lane = async () => {
    try {
      while (next < count && failures.length === 0) await task(next++);
    } catch (error) {
      failures.push(error);
    }
  };
  await Promise.all(Array.from({ length: Math.min(count, lanes) }, lane));
  if (failures.length > 0) throw failures[0];
}
