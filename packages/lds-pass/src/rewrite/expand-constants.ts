/**
 * convertUsersOfConstantsToInstructions. Constants are shared by all functions, while a variable's lowered address
 * differs between them, so constants that use a variable are first expanded to instructions.
 *
 * Since LLVM 22 a block reuses an earlier expansion in the same block. Whether one exists depends on the order of
 * LLVM's worklist, which follows its use lists. These are assumed to be in program order, as after reading or linking.
 */
import {
  AddressSpace,
  type ConstantId,
  type ConstantTable,
  getConstantOperands,
  getElement,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import type { InsertOnlyBodyEditor, Use } from "./insert-only-body-editor.ts";
import type { Site } from "./sites.ts";

/** The constants to expand, each with its index in LLVM's list of expandable users. */
export type ExpandableConstants = ReadonlyMap<ConstantId, number>;

/** Maps each constant that references a global to its constant users, in creation order. */
function findConstantUsers(constants: ConstantTable, sites: Iterable<readonly Site[]>): Map<ConstantId, ConstantId[]> {
  const users = new Map<ConstantId, ConstantId[]>();
  const seen = new Set<ConstantId>();
  const recordUser = (user: ConstantId): void => {
    if (seen.has(user)) return;
    seen.add(user);
    const parts = getConstantOperands(constants.get(user)).filter((operand) => constants.referencesSymbol(operand));
    for (const part of parts) users.getOrInsertComputed(part, () => []).push(user);
    for (const part of parts.reverse()) recordUser(part);
  };
  for (const inFunction of sites) for (const { constant } of inFunction) recordUser(constant);
  return users;
}

export function findExpandableConstants(
  module: Module,
  variables: Iterable<SymbolId>,
  sites: Iterable<readonly Site[]>,
): ExpandableConstants {
  const { constants, types } = module.context;
  const addresses = Array.from(variables, (symbol) => constants.global(symbol, types.pointer(AddressSpace.Local)));
  const users = findConstantUsers(constants, sites);
  const getUsersNewestFirst = (constant: ConstantId): ConstantId[] => users.get(constant)?.toReversed() ?? [];
  const ranks = new Map<ConstantId, number>();
  const pending = addresses.flatMap(getUsersNewestFirst);
  for (let constant = pending.pop(); constant !== undefined; constant = pending.pop()) {
    if (ranks.has(constant)) continue;
    ranks.set(constant, ranks.size);
    for (const user of getUsersNewestFirst(constant)) pending.push(user);
  }
  return ranks;
}

/** The sites of each instruction that has an expandable operand. The last entry is processed first. */
function buildWorklist(sites: readonly Site[], expandable: ExpandableConstants): Site[][] {
  const worklist: { rank: number; sites: Site[] }[] = [];
  for (const site of sites) {
    const rank = expandable.get(site.constant);
    if (rank === undefined) continue;
    const last = worklist.at(-1);
    if (last?.sites[0]?.user === site.user) {
      last.sites.push(site);
      last.rank = Math.min(last.rank, rank);
    } else worklist.push({ rank, sites: [site] });
  }
  return worklist
    .reverse()
    .sort((left, right) => left.rank - right.rank)
    .map((entry) => entry.sites);
}

/** The constant operands of the inserted instruction `user`. */
export function getInsertedSites(editor: InsertOnlyBodyEditor, user: Instruction): Site[] {
  const sites: Site[] = [];
  editor.getInsertedOperands(user).forEach((constant, index) => {
    if (isConstant(constant)) sites.push({ user, index, constant });
  });
  return sites;
}

/** expandUser. The last instruction has the constant's value. */
function expandUser(
  editor: InsertOnlyBodyEditor,
  id: ConstantId,
  position: Instruction,
  user: Instruction,
): Instruction[] {
  const { constants, types } = editor.context;
  const constant = constants.get(id);
  if (constant.kind === "expression") return [editor.buildInstruction(position, constant, user)];
  const { type } = constant;
  const op = types.get(type).kind === "vector" ? Op.InsertElement : Op.InsertValue;
  let partial: Value = constants.poison(type);
  return getConstantOperands(constant).map((element, index) => {
    const operands: Value[] = [partial, element, constants.i32(index)];
    return (partial = editor.buildInstruction(position, { op, type, operands }, user));
  });
}

export function expandConstants(
  editor: InsertOnlyBodyEditor,
  sites: readonly Site[],
  expandable: ExpandableConstants,
  shareInBlock: boolean,
): void {
  const worklist = buildWorklist(sites, expandable);
  const latest = new Map<ConstantId, Map<number, readonly Instruction[]>>();
  const materializeConstant = (use: Use, constant: ConstantId): Instruction => {
    const position = editor.getInsertionPoint(use);
    const byBlock = shareInBlock
      ? latest.getOrInsertComputed(constant, () => new Map<number, readonly Instruction[]>())
      : undefined;
    const block = shareInBlock ? editor.getBlockIndex(position) : 0;
    let expansion = byBlock?.get(block);
    if (!expansion || editor.comesBefore(position, getElement(expansion, 0))) {
      editor.checkDuplicatePhiEdge(use);
      expansion = expandUser(editor, constant, position, use.user);
      byBlock?.set(block, expansion);
      for (const instruction of expansion) worklist.push(getInsertedSites(editor, instruction));
    }
    return getElement(expansion, expansion.length - 1);
  };
  for (let next = worklist.pop(); next; next = worklist.pop()) {
    for (const site of next) {
      if (expandable.has(site.constant))
        editor.setOperand(site.user, site.index, materializeConstant(site, site.constant));
    }
  }
}
