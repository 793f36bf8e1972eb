/** Formats `value` with thousands separators. `toLocaleString` would add milliseconds to startup. */
export function formatInteger(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function formatSigned(value: number): string {
  return (value > 0 ? "+" : "") + formatInteger(value);
}

/** `1 kernel`, `2 kernels`. */
export function formatCount(value: number, noun: string): string {
  return `${formatInteger(value)} ${value === 1 ? noun : `${noun.replace(/(?<=[^aeiou])y$/, "ie")}s`}`;
}

export function formatSeconds(value: number): string {
  if (value > 0 && value < 0.005) return "<0.01 s";
  if (value < 10) return `${value.toFixed(2)} s`;
  return value < 100 ? `${value.toFixed(1)} s` : `${formatInteger(value)} s`;
}

/** Returns 0% and 100% only if they are exact. */
export function formatPercent(part: number, total: number): string {
  if (part === 0 || total === 0) return "0%";
  const rounded = Math.round((100 * part) / total);
  if (rounded === 0) return "<1%";
  if (rounded === 100 && part !== total) return part < total ? "99%" : "101%";
  return `${formatInteger(rounded)}%`;
}

/** Formats `a`, `a and b` or `a, b and c`; above `maxCount` items, `a, b and 7 more`. */
export function formatList<T>(items: readonly T[], formatItem: (item: T) => string, maxCount = Infinity): string {
  const shown = items.slice(0, maxCount).map(formatItem);
  if (items.length > maxCount) shown.push(`${formatInteger(items.length - maxCount)} more`);
  const last = shown.pop() ?? "";
  return shown.length === 0 ? last : `${shown.join(", ")} and ${last}`;
}

export function findMax<T>(items: readonly T[], getValue: (item: T) => number): number {
  return items.reduce((max, item) => Math.max(max, getValue(item)), 0);
}

/** Two significant digits, since memory is an estimate. */
export function formatMemory(bytes: number): string {
  const [unit, size] = bytes < 2 ** 30 ? ["MiB", 2 ** 20] : ["GiB", 2 ** 30];
  return `${Number((bytes / size).toPrecision(2))} ${unit}`;
}
