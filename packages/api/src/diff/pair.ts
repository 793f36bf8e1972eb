import { getStableName } from "@lto-sim/simulator";

interface Named {
  readonly name: string;
  readonly file: string;
}

export interface Pairing<T> {
  readonly pairs: { readonly before: T; readonly after: T }[];
  readonly removed: readonly T[];
  readonly added: readonly T[];
}

// Pairing keys, most specific first. The linker numbers conflicting local names in input order, so `tile.1` may be
// another file's `tile` in the next build. The file therefore takes precedence over the numeric suffix.
const KEYS: readonly ((item: Named) => string)[] = [
  ({ name, file }) => `${name}\0${file}`,
  ({ name, file }) => `${getStableName(name)}\0${file}`,
  ({ name }) => name,
  ({ name }) => getStableName(name),
];

/** Pairs the kernels or variables of `before` and `after` by the first of `KEYS` on which they match. */
export function pairByName<T extends Named>(before: readonly T[], after: readonly T[]): Pairing<T> {
  const pairs: Pairing<T>["pairs"] = [];
  let removed = before;
  let added = after;
  for (const getKey of KEYS) {
    const unpaired = Map.groupBy(removed.toReversed(), getKey);
    const paired = new Set<T>();
    added = added.filter((item) => {
      const counterpart = unpaired.get(getKey(item))?.pop();
      if (counterpart === undefined) return true;
      pairs.push({ before: counterpart, after: item });
      paired.add(counterpart);
      return false;
    });
    removed = removed.filter((item) => !paired.has(item));
  }
  return { pairs, removed, added };
}
