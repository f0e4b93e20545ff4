// The two ways in which runtimes differ for a remote filter.

/** Cloudflare Workers and Vercel's edge, where one request must not wait for I/O that another has started. */
export function isEdge(): boolean {
  return globalThis.navigator?.userAgent === "Cloudflare-Workers" || "EdgeRuntime" in globalThis;
}

/** Whether `fetch` may accept a compressed answer to a range request. Elsewhere it asks for plain bytes by itself. */
export function acceptsCompressedRanges(): boolean {
  return "Bun" in globalThis || isEdge();
}
