import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { MEMBERS, STRANGERS, sample } from "../paged/samples.js";
import { serveFile, times } from "../remote/server.js";
import { filterError } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";

const s3Error = (status, code) => () => ({
  status,
  headers: { "content-type": "application/xml" },
  body: `<?xml version="1.0" encoding="UTF-8"?><Error><Code>${code}</Code><Message>${code}</Message></Error>`,
});

/** The real SDK, told all that it would otherwise look for. */
async function importHandler(endpoint) {
  const sdk = await import("@aws-sdk/client-s3");
  const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy" };
  class S3Client extends sdk.S3Client {
    constructor(config) {
      super({ ...config, credentials, endpoint, region: "us-east-1", defaultsMode: "standard", forcePathStyle: true });
    }
  }
  vi.doMock("@aws-sdk/client-s3", () => ({ ...sdk, S3Client }));
  return (await import("../../examples/lambda-s3/index.mjs")).handler;
}

test("the handler reads ranges from S3, and rides out throttling and a new, smaller filter", async () => {
  const none = join(temporaryFolder(), "none");
  const env = {
    FILTER_BUCKET: "lists",
    FILTER_KEY: "a.bloom",
    AWS_CONFIG_FILE: none,
    AWS_SHARED_CREDENTIALS_FILE: none,
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const s3 = await serveFile(sample().bytes);
  const handler = await importHandler(new URL(s3.url).origin);

  s3.tamper = s3Error(403, "AccessDenied");
  await expect(handler({ keys: ["a"] })).rejects.toThrow(filterError("FORBIDDEN"));
  expect(s3.requests).toHaveLength(1);

  s3.tamper = times(1, s3Error(503, "SlowDown"));
  expect(await handler({ keys: [MEMBERS[0], STRANGERS[0]] })).toEqual({ present: [true, false] });
  for (const { request, length } of s3.requests) {
    expect(request.url).toMatch(/^\/lists\/a\.bloom\b/);
    expect(request.headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=dummy\//);
    expect(length).toBeLessThan(50_000);
  }

  s3.bytes = sample({ capacity: 2000 }, STRANGERS).bytes;
  s3.tamper = (reply) => (reply.status === 416 ? s3Error(416, "InvalidRange")() : reply);
  expect(await handler({ keys: STRANGERS.slice(0, 3) })).toEqual({ present: [true, true, true] });
});
