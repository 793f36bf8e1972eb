/** The last index whose value is at most `limit`, among `count` non-decreasing values. */
export function findLastIndexAtMost(count: number, getValue: (index: number) => number, limit: number): number {
  let low = 0;
  for (let high = count - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (getValue(middle) <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}
