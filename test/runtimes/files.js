import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import * as core from "bloomery";
import { listen, replyTo, send } from "../remote/server.js";
import { makeFilters } from "./app/suite.js";

const FILES = new Map(Object.entries(makeFilters(core)).map(([name, filter]) => [`/${name}`, filter.toBytes()]));

const compressed = ({ status, headers, body }) => ({
  status,
  headers: { ...headers, "content-encoding": "gzip" },
  body: gzipSync(body),
});

/**
 * Serves the suite's filters as Node wrote them, with the fault that the query names. It compresses whenever the
 * request allows that. It lets other origins read, but exposes no header to them.
 */
export function serveSuiteFiles() {
  const seen = new Set();
  const server = createServer(async ({ url, headers }, response) => {
    const [path, fault] = url.split("?");
    const isFirst = !seen.has(url);
    seen.add(url);
    response.setHeader("access-control-allow-origin", "*");
    if (fault === "missing" || !FILES.has(path)) return send(response, { status: 404 });
    if (fault === "busy" && isFirst) return send(response, { status: 503 });
    if (fault === "reset" && isFirst) return response.destroy();
    if (fault === "stalled") return;
    if (fault === "slow") await sleep(50);
    const reply = replyTo(fault === "whole" ? undefined : headers.range, FILES.get(path));
    if (fault === "zeroed" && !isFirst) reply.body = new Uint8Array(reply.body.length);
    send(response, fault === "compressed" || /gzip/.test(headers["accept-encoding"]) ? compressed(reply) : reply);
  });
  return listen(server);
}
