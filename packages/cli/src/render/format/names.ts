import { describeTeamLocal, type ExplainedVariable, getShortName } from "@lto-sim/simulator";
import type { NameFormatter } from "./kernels.ts";

/** A kernel of a report, or a function of `bench`. */
export interface DisplayNamed {
  readonly name: string;
  readonly displayName: string;
}

/** Returns a formatter that prefers the display names of `items`, which it reads on demand. */
export function createNameFormatter(
  items: readonly DisplayNamed[],
  formatOther: NameFormatter = getShortName,
): NameFormatter {
  const bySymbol = new Map(items.map((item) => [item.name, item]));
  const otherNames = new Map<string, string>();
  return (symbol) =>
    bySymbol.get(symbol)?.displayName ?? otherNames.getOrInsertComputed(symbol, () => formatOther(symbol));
}

/** Extends `formatName` to OpenMP's `variables`, whose symbols mean nothing to a user. `kernel` is the subject of the text. */
export function withOriginNames(
  formatName: NameFormatter,
  variables: readonly Pick<ExplainedVariable, "name" | "origin">[],
  kernel?: string,
): NameFormatter {
  const origins = new Map(variables.map(({ name, origin }) => [name, origin]));
  const formatOwner = (owner: string): string => (owner === kernel ? "the kernel" : formatName(owner));
  return (symbol) => {
    const origin = origins.get(symbol);
    if (!origin) return formatName(symbol);
    const description =
      origin.kind === "runtime" ? "OpenMP runtime state" : describeTeamLocal(symbol, formatOwner(origin.function));
    return `${description} [${formatName(symbol)}]`;
  };
}
