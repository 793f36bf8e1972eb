export const ELLIPSIS = "…";

/** Keeps the last characters of `text`, which for a path are the file name. */
export function truncateStart(text: string, width: number): string {
  return text.length <= width ? text : ELLIPSIS + text.slice(text.length - width + 1);
}

export function truncateMiddle(text: string, width: number): string {
  if (text.length <= width) return text;
  const tail = Math.floor(width / 3);
  return text.slice(0, width - tail - 1) + ELLIPSIS + text.slice(text.length - tail);
}
