import { getDebugNode, getDebugOperand, withDebugOperand } from "../model/debug-fields.ts";
import { DEBUG_NODE_SCHEMAS } from "../model/debug-node-schemas.ts";
import { type MetadataId, NO_METADATA } from "../model/ids.ts";
import type { DebugNode, DebugNodeConverter, MetadataTable } from "../model/metadata.ts";
import type { Module } from "../model/module.ts";
import type { Release } from "../support/releases.ts";
import { DEBUG_NODE_RELEASES, describeInputs, Since, throwTooNew } from "./features.ts";

const LOCAL_SCOPES = ["DILexicalBlock", "DILexicalBlockFile", "DICommonBlock"];
/** The lists of a compile unit whose function-local members LLVM 23 keeps in the function's `retainedNodes`. */
const UNIT_LISTS = ["globals", "enums"];
/** What `retainedNodes` may hold before LLVM 23. */
const OLDER_RETAINED_NODES = ["DILocalVariable", "DILabel", "DIImportedEntity"];

/** Returns the DISubprogram that encloses the variable expression or type `id`, if any. */
function findEnclosingFunction(table: MetadataTable, id: MetadataId): MetadataId | undefined {
  const entity = getDebugNode(table, id);
  const visited = new Set<MetadataId>();
  let scope = getDebugOperand(getDebugNode(table, getDebugOperand(entity, "var")) ?? entity, "scope");
  for (let node = getDebugNode(table, scope); node && !visited.has(scope); node = getDebugNode(table, scope)) {
    if (node.name === "DISubprogram") return scope;
    if (!LOCAL_SCOPES.includes(node.name)) break;
    visited.add(scope);
    scope = getDebugOperand(node, "scope");
  }
  return undefined;
}

/** Returns `node` with its list `name` filtered by `keeps` and extended by `added`. */
function editList(
  table: MetadataTable,
  node: DebugNode,
  name: string,
  keeps: (element: MetadataId) => boolean,
  added: readonly MetadataId[] = [],
): DebugNode {
  const elements = table.elements(getDebugOperand(node, name));
  const kept = elements.filter(keeps);
  const missing = added.length === 0 ? [] : new Set(added).difference(new Set(kept));
  const edited = [...kept, ...missing];
  const isUnchanged = kept.length === elements.length && edited.length === elements.length;
  return isUnchanged ? node : withDebugOperand(node, name, table.tuple(edited));
}

/** MetadataLoader::upgradeCULocals, which LLVM 23 applies to bitcode but not to text. */
function createLocalsUpgrade(module: Module): DebugNodeConverter {
  const table = module.context.metadata;
  const units = (module.namedMetadata.get("llvm.dbg.cu") ?? []).map((id) => getDebugNode(table, id));
  const members = units.flatMap((unit) => UNIT_LISTS.flatMap((name) => table.elements(getDebugOperand(unit, name))));
  const membersByFunction = Map.groupBy(members, (member) => findEnclosingFunction(table, member));
  const unitMembers = new Set(membersByFunction.get(undefined));
  return (node, id) => {
    const locals = membersByFunction.get(id);
    if (locals) return editList(table, node, "retainedNodes", () => true, locals);
    if (node.name !== "DICompileUnit") return node;
    return UNIT_LISTS.reduce((unit, name) => editList(table, unit, name, (member) => unitMembers.has(member)), node);
  };
}

/** Moves static variables back to their compile unit. Local types remain reachable through their uses. */
function createLocalsDowngrade(module: Module): DebugNodeConverter {
  const table = module.context.metadata;
  const variables = module
    .variables()
    .flatMap(({ attachments }) => attachments.flatMap(({ kind, node }) => (kind === "dbg" ? node : [])));
  const variablesByUnit = Map.groupBy(variables, (variable) =>
    getDebugOperand(getDebugNode(table, findEnclosingFunction(table, variable)), "unit"),
  );
  const isRetained = (id: MetadataId): boolean => OLDER_RETAINED_NODES.includes(getDebugNode(table, id)?.name ?? "");
  return (node, id) => {
    if (node.name === "DISubprogram") return editList(table, node, "retainedNodes", isRetained);
    return node.name === "DICompileUnit" ? editList(table, node, "globals", () => true, variablesByUnit.get(id)) : node;
  };
}

/** Resets the fields of `node` that `release` lacks to their defaults. */
function dropNewerFields(module: Module, node: DebugNode, release: Release): DebugNode {
  const since = DEBUG_NODE_RELEASES[node.name] ?? 0;
  if (release < since) throwTooNew(node.name, since, release, describeInputs(module));
  let { operands, scalars } = node;
  for (const { since: fieldSince, kind, name, isOperand, slot, fallback } of DEBUG_NODE_SCHEMAS.get(node.name)!
    .fields) {
    if (kind === "size" && release < Since.DebugSizeNodes && getDebugNode(module.context.metadata, operands[slot])) {
      throwTooNew(`a ${node.name} of variable ${name}`, Since.DebugSizeNodes, release, describeInputs(module));
    }
    if (fieldSince <= release || (isOperand ? operands[slot] === NO_METADATA : scalars[slot] === fallback)) continue;
    if (name === "sourceLanguageName")
      throwTooNew("a compile unit with a DWARF 6 language", fieldSince, release, describeInputs(module));
    if (isOperand) operands = operands.with(slot, NO_METADATA);
    else scalars = scalars.with(slot, fallback);
  }
  return operands === node.operands && scalars === node.scalars ? node : { ...node, operands, scalars };
}

export function createDebugNodeConverter(module: Module, release: Release): DebugNodeConverter {
  if (release >= Since.RetainedStatics) return createLocalsUpgrade(module);
  const downgradeLocals = createLocalsDowngrade(module);
  return (node, id) => dropNewerFields(module, downgradeLocals(node, id), release);
}
