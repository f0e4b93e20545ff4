import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { openRemote } from "bloomery/remote";
import { keyOf } from "./keys.js";

/** What a loopback server sees while a remote filter, whose `file` holds the "id" keys, answers for `keys` of them. */
export async function measureRequests(file: Uint8Array, keys: number) {
  const lengths: number[] = [];
  const server = createServer((request, response) => {
    const [first, last] = `${request.headers.range}`.split(/[=-]/).slice(1).map(Number);
    const body = file.subarray(first, last + 1);
    lengths.push(body.length);
    response.writeHead(206, { "content-range": `bytes ${first}-${first + body.length - 1}/${file.length}` }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const filter = await openRemote(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    const perKey: number[][] = [];
    for (let key = 0; key < keys; key++) {
      if (!(await filter.has(keyOf("id", key)))) throw new Error("A key was not found");
      perKey.push(lengths.splice(0));
    }
    const [first, ...later] = perKey;
    return {
      firstRequests: first.length,
      firstBytes: first.reduce((sum, length) => sum + length),
      mostLaterRequests: Math.max(...later.map(({ length }) => length)),
    };
  } finally {
    server.closeAllConnections();
    server.close();
  }
}
