/**
 * One spelling for each address. The list and the page must agree on it, or a listed address would be missed.
 * @param {string} address
 */
export function canonical(address) {
  const { host, pathname, search } = new URL(address);
  return host + pathname + search;
}
