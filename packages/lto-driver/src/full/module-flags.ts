// Merges `!llvm.module.flags`, as IRLinker::linkModuleFlagsMetadata does. LLVM fails here on inputs built for different
// code object versions.

import {
  type Context,
  type MetadataId,
  type Module,
  MODULE_FLAGS,
  NO_METADATA,
  type PassRun,
  toText,
} from "@lto-sim/ir";

const Behaviour = {
  Error: 1,
  Warning: 2,
  Require: 3,
  Override: 4,
  Append: 5,
  AppendUnique: 6,
  Max: 7,
  Min: 8,
} as const;

interface Flag {
  readonly node: MetadataId;
  readonly behaviour: number;
  readonly key: string;
  readonly value: MetadataId;
  readonly file: string;
}

function getIntegerValue({ metadata, constants }: Context, id: MetadataId | undefined): number | undefined {
  const node = id === undefined || id === NO_METADATA ? undefined : metadata.get(id);
  const constant = node?.kind === "constant" ? constants.get(node.constant) : undefined;
  return constant?.kind === "integer" ? Number(constant.value) : undefined;
}

/** Flag values nest at most two levels; the limit only guards against cycles. */
const MAX_VALUE_DEPTH = 4;

/** Formats the value `id`. Equal values from different inputs give equal strings. */
function formatValue(context: Context, id: MetadataId, depth = 0): string {
  if (id === NO_METADATA || depth > MAX_VALUE_DEPTH) return "null";
  const node = context.metadata.get(id);
  if (node.kind === "string") return toText(node.value);
  if (node.kind === "constant") return String(getIntegerValue(context, id) ?? `constant ${node.constant}`);
  return `{${node.operands.map((operand) => formatValue(context, operand, depth + 1)).join(", ")}}`;
}

function getModuleFlags({ context, namedMetadata, header }: Module): Flag[] {
  return (namedMetadata.get(MODULE_FLAGS) ?? []).flatMap((node) => {
    const [first, key, value] = context.metadata.elements(node);
    const behaviour = getIntegerValue(context, first);
    if (behaviour === undefined || key === undefined || value === undefined) return [];
    return [{ node, behaviour, key: formatValue(context, key), value, file: header.file }];
  });
}

function withValue({ metadata }: Context, flag: Flag, value: MetadataId): Flag {
  return { ...flag, value, node: metadata.tuple([...metadata.elements(flag.node).slice(0, 2), value]) };
}

/** Returns undefined if `kept` and `added` conflict. */
function mergeFlag(context: Context, kept: Flag, added: Flag): Flag | undefined {
  const same = formatValue(context, kept.value) === formatValue(context, added.value);
  const hasBehaviour = (behaviour: number): boolean => kept.behaviour === behaviour || added.behaviour === behaviour;
  if (kept.behaviour === Behaviour.Override) return same || added.behaviour !== Behaviour.Override ? kept : undefined;
  if (added.behaviour === Behaviour.Override) return added;
  const extreme = hasBehaviour(Behaviour.Max) ? Behaviour.Max : hasBehaviour(Behaviour.Min) ? Behaviour.Min : undefined;
  if (kept.behaviour !== added.behaviour && !(extreme && hasBehaviour(Behaviour.Warning))) return undefined;
  if (extreme) {
    const addedIsLarger = (getIntegerValue(context, added.value) ?? 0) > (getIntegerValue(context, kept.value) ?? 0);
    const { value } = addedIsLarger === (extreme === Behaviour.Max) ? added : kept;
    return withValue(context, kept.behaviour === extreme ? kept : added, value);
  }
  if (kept.behaviour === Behaviour.Append || kept.behaviour === Behaviour.AppendUnique) {
    const all = [kept, added].flatMap(({ value }) => context.metadata.elements(value));
    const unique = new Map(all.map((element) => [formatValue(context, element), element]));
    return withValue(
      context,
      kept,
      context.metadata.tuple(kept.behaviour === Behaviour.Append ? all : [...unique.values()]),
    );
  }
  return same || kept.behaviour !== Behaviour.Error ? kept : undefined;
}

export function mergeModuleFlags(context: Context, modules: readonly Module[], run: PassRun): MetadataId[] {
  const merged = new Map<string, Flag>();
  const reported = new Set<string>();
  for (const flag of modules.flatMap(getModuleFlags)) {
    const slot =
      flag.behaviour === Behaviour.Require ? `${flag.key} requires ${formatValue(context, flag.value)}` : flag.key;
    const kept = merged.get(slot);
    const combined = kept ? mergeFlag(context, kept, flag) : flag;
    if (combined) merged.set(slot, combined);
    if (combined || !kept || reported.has(slot)) continue;
    reported.add(slot);
    const what = kept.behaviour === flag.behaviour ? "values" : "behaviors";
    const sides = [kept, flag].map(({ value, file }) => `${formatValue(context, value)} in ${file}`).join(" and ");
    run.report({
      severity: "error",
      code: "module-flags",
      message: `linking module flags '${flag.key}': IDs have conflicting ${what}: ${sides}`,
      symbols: [],
      files: [kept.file, flag.file],
    });
  }
  return Array.from(merged.values(), ({ node }) => node);
}
