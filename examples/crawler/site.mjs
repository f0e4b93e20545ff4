import { once } from "node:events";
import { createServer } from "node:http";

/**
 * Serves `pages` pages on loopback, which link to each other many times over.
 * @param {number} pages
 * @param {(path: string) => boolean} [shouldAnswer] Sees each request, and can have its connection cut.
 */
export async function serveSite(pages, shouldAnswer = () => true) {
  const server = createServer(({ url = "/" }, response) => {
    if (!shouldAnswer(url)) return void response.destroy();
    const page = Number(url.slice(1));
    const links = [page + 1, 2 * page, 7 * page + 3, page >> 1].map((target) => `/${target % pages || ""}`);
    response.end(links.map((link) => `<a href="${link}">${link}</a>`).join("\n"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { site: `http://127.0.0.1:${port}`, close: () => void server.close().closeAllConnections() };
}
