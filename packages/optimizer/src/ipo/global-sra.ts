// SRAGlobal: splits an aggregate that is accessed only at constant offsets into one variable for each used fragment.
import { type ConstantId, type Module, type TypeId } from "@lto-sim/ir";
import { foldLoadFromConstant } from "../analysis/constant-folding-loads.ts";
import type { ModuleEditor } from "../utils/module-editor.ts";
import { getAccessedValue, type VariableAccess, type VariableUses } from "./global-status.ts";

/** Counts only fragments that are both loaded and stored; the others are optimized away. */
const MAX_FRAGMENTS = 16;

interface Fragment {
  readonly offset: number;
  readonly type: TypeId;
  readonly initializer: ConstantId;
  readonly accesses: VariableAccess[];
}

/** collectSRATypes */
function collectFragments(
  module: Module,
  { variable, initializer: aggregateInitializer, accesses }: VariableUses,
): Fragment[] | undefined {
  const byOffset = new Map<number, Fragment>();
  for (const access of accesses) {
    const { kind, offset, fn } = access;
    if ((kind !== "load" && kind !== "store") || offset === undefined) return undefined;
    const type = fn.body().getValueType(getAccessedValue(access));
    const initializer = foldLoadFromConstant(module, aggregateInitializer, offset, type);
    const fragment = byOffset.get(offset);
    if (initializer === undefined || (fragment && fragment.type !== type)) return undefined;
    if (fragment) fragment.accesses.push(access);
    else byOffset.set(offset, { offset, type, initializer, accesses: [access] });
  }
  const fragments = [...byOffset.values()].sort((left, right) => left.offset - right.offset);
  const getEndOffset = (fragment: Fragment | undefined): number =>
    fragment ? fragment.offset + module.layout.getAllocSize(fragment.type) : 0;
  const overlaps = fragments.some((fragment, index) => fragment.offset < getEndOffset(fragments[index - 1]));
  return overlaps || getEndOffset(fragments.at(-1)) > module.layout.getAllocSize(variable.valueType)
    ? undefined
    : fragments;
}

function isLive({ accesses, initializer }: Fragment): boolean {
  return (
    accesses.some(({ kind }) => kind === "load") &&
    accesses.some((access) => access.kind === "store" && getAccessedValue(access) !== initializer)
  );
}

/** Returns undefined if SRAGlobal leaves the variable whole. */
export function findSplitFragments(module: Module, uses: VariableUses): Fragment[] | undefined {
  const fragments = collectFragments(module, uses);
  if (!fragments || fragments.filter(isLive).length > MAX_FRAGMENTS) return undefined;
  return fragments.length === 1 && fragments[0]?.type === uses.variable.valueType ? undefined : fragments;
}

/** Adds the fragments of a splittable variable to `module`, and passes each access with its new pointer to `redirect`. */
export function createFragmentVariables(
  module: Module,
  uses: VariableUses,
  redirect: (access: VariableAccess, operandIndex: number, pointer: ConstantId) => void,
): boolean {
  const { variable } = uses;
  const { layout, context } = module;
  const fragments = findSplitFragments(module, uses);
  if (!fragments) return false;
  const variableAlignment = variable.alignment || layout.getAbiAlignment(variable.valueType);
  fragments.forEach(({ offset, type, initializer, accesses }, index) => {
    const knownAlignment = offset === 0 ? variableAlignment : Math.min(variableAlignment, offset & -offset);
    const fragment = module.set({
      ...variable,
      symbol: context.symbols.createUnique(),
      name: module.makeUniqueName(`${variable.name}.${index}`),
      valueType: type,
      initializer,
      alignment: Math.max(knownAlignment, layout.getPreferredAlignment(type)),
      comdat: undefined,
      attachments: [],
    });
    for (const access of accesses) redirect(access, access.kind === "store" ? 1 : 0, module.getAddress(fragment));
  });
  return true;
}

export function splitVariable(module: Module, uses: VariableUses, moduleEditor: ModuleEditor): boolean {
  return createFragmentVariables(module, uses, ({ fn, user }, index, pointer) =>
    moduleEditor.getEditor(fn).setOperand(user, index, pointer),
  );
}
