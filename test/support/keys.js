export const utf8 = (text) => new TextEncoder().encode(text);

/** `${prefix}${first}` and the `count - 1` keys after it. */
export const named = (prefix, count, first = 0) => Array.from({ length: count }, (_, at) => `${prefix}${first + at}`);

/** The quickest keys to make and to stage. */
export function integers(count, first = 0) {
  const keys = new Uint32Array(count);
  for (let at = 0; at < count; at++) keys[at] = first + at;
  return keys;
}

export function countOnes(answers) {
  let ones = 0;
  for (let at = 0; at < answers.length; at++) ones += answers[at];
  return ones;
}

/** The most hits that chance explains when `expected` are due: 4.5 deviations of a Poisson count, skew included. */
export const mostHits = (expected) => expected + 4.5 * Math.sqrt(expected) + 3;
