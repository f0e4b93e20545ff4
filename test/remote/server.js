import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** Serves on loopback until the current test ends, and returns the origin. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** What a correct server answers to a `Range` header. */
export function replyTo(range, bytes) {
  const [first, last] = range?.match(/\d+/g).map(Number) ?? [];
  if (range === undefined) return { status: 200, headers: {}, body: bytes };
  if (first >= bytes.length) return { status: 416, headers: { "content-range": `bytes */${bytes.length}` }, body: "" };
  const end = Math.min(last + 1, bytes.length);
  const headers = { "content-range": `bytes ${first}-${end - 1}/${bytes.length}` };
  return { status: 206, headers, body: bytes.subarray(first, end) };
}

export function send(response, { status, headers = {}, body = "" }) {
  response.writeHead(status, { "content-length": body.length, ...headers }).end(body);
}

/**
 * Serves `server.bytes` by ranges, and lists the requests. `server.tamper(reply, exchange)` returns the reply to send
 * in place of the correct one, or nothing to leave `exchange.response` as it is.
 */
export async function serveFile(bytes) {
  const server = { bytes, requests: [], tamper: (reply) => reply };
  const origin = await listen(
    createServer(async (request, response) => {
      const [start, last] = request.headers.range?.match(/\d+/g).map(Number) ?? [];
      const exchange = { start, length: last + 1 - start, time: performance.now(), request, response };
      server.requests.push(exchange);
      exchange.closed = once(response, "close");
      const reply = await server.tamper(replyTo(request.headers.range, server.bytes), exchange);
      if (reply) send(response, reply);
    }),
  );
  return Object.assign(server, { url: `${origin}/filter.bloom` });
}

/** A `tamper` that acts on the next `count` requests only. */
export function times(count, tamper) {
  return (reply, exchange) => (count-- > 0 ? tamper(reply, exchange) : reply);
}
