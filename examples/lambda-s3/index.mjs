// An AWS Lambda handler that looks keys up in a filter in S3: { "keys": ["a", "b"] } gives { "present": [true, false] }.
// Set FILTER_BUCKET and FILTER_KEY, and let the function's role do s3:GetObject on that object.

import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { openRemote } from "bloomery/remote";

// The filter does the retrying.
const s3 = new S3Client({ maxAttempts: 1 });
const object = { Bucket: process.env.FILTER_BUCKET, Key: process.env.FILTER_KEY };

/** @type {import("bloomery/remote").RangeReader} */
const reader = {
  async read(offset, length, abortSignal) {
    const command = new GetObjectCommand({ ...object, Range: `bytes=${offset}-${offset + length - 1}` });
    const { Body } = await s3.send(command, { abortSignal });
    return Body.transformToByteArray();
  },
};

/**
 * Kept while the function stays warm, with the pages that it has read.
 * @type {import("bloomery/remote").RemoteFilter | undefined}
 */
let filter;

/** @param {{ keys: string[] }} event */
export async function handler({ keys }) {
  filter ??= await openRemote(reader, { timeoutMs: 2000, maxAgeMs: 60_000, concurrency: 32 });
  return { present: Array.from(await filter.hasMany(keys), Boolean) };
}
