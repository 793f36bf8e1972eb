/** Parses one seed ("7") or an inclusive range ("1-500"). Returns undefined for any other `text`. */
export function parseSeeds(text: string): number[] | undefined {
  const match = /^(\d+)(?:-(\d+))?$/.exec(text);
  if (!match) return undefined;
  const [first, last] = [Number(match[1]), Number(match[2] ?? match[1])];
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
