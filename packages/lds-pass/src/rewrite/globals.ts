/** Creates the structs, declarations and lookup tables of a plan, in LLVM's order. */
import {
  AddressSpace,
  type ByteString,
  type ConstantId,
  Flag,
  getAppendingListElements,
  getUsedListMembers,
  type GlobalVariable,
  makeVariable,
  type Module,
  Op,
  setUsedList,
  type SymbolId,
  type TypeId,
  USED_LISTS,
} from "@lto-sim/ir";
import type { LdsOptions } from "../analysis/options.ts";
import type { Field, LdsStruct } from "../analysis/layout.ts";
import type { Frame, LoweringPlan } from "../analysis/plan.ts";

export const IN_BOUNDS = Flag.InBounds | Flag.NoSignedWrap;

export interface LoweredGlobals {
  readonly structs: ReadonlyMap<LdsStruct, GlobalVariable>;
  /** The `.dynlds` declaration of each kernel that reaches dynamic LDS through a call. */
  readonly dynamicStarts: ReadonlyMap<Frame, GlobalVariable>;
  readonly table: GlobalVariable | undefined;
  readonly dynamicTable: GlobalVariable | undefined;
}

function addVariable(
  module: Module,
  name: ByteString,
  fields: Pick<GlobalVariable, "valueType"> & Partial<GlobalVariable>,
): GlobalVariable {
  const symbol = module.context.symbols.createUnique();
  return module.set(makeVariable({ symbol, name: module.makeUniqueName(name), linkage: "internal", ...fields }));
}

/** recordLDSAbsoluteAddress */
function createAbsoluteAddressFields(module: Module, address: number, alignment: number): Partial<GlobalVariable> {
  const { metadata, constants, types } = module.context;
  const type = types.integer(module.layout.getPointerBits(AddressSpace.Local));
  const bounds = [address, address + 1].map((bound) => constants.integer(type, bound | 0));
  const range = metadata.tuple(bounds.map((bound) => metadata.constant(bound)));
  return { addressSpace: AddressSpace.Local, alignment, attachments: [{ kind: "absolute_symbol", node: range }] };
}

function addStruct(module: Module, name: ByteString, struct: LdsStruct, address: number): GlobalVariable {
  const { types, constants } = module.context;
  const elements = [...struct.fields.values()].flatMap(({ variable, padding }) =>
    padding > 0 ? [types.array(types.i8, padding), variable.type] : [variable.type],
  );
  const valueType = types.struct(elements, `${name}.t`);
  const initializer = constants.poison(valueType);
  return addVariable(module, name, {
    valueType,
    initializer,
    ...createAbsoluteAddressFields(module, address, struct.alignment),
  });
}

/** LLVM folds the address of the first field into that of the struct. */
export function getFieldAddress(module: Module, struct: GlobalVariable, { element }: Field): ConstantId {
  const { types, constants } = module.context;
  const base = module.getAddress(struct);
  if (element === 0) return base;
  return constants.intern({
    kind: "expression",
    type: types.pointer(AddressSpace.Local),
    op: Op.GetElementPtr,
    flags: IN_BOUNDS,
    auxType: struct.valueType,
    detail: 0,
    operands: [base, constants.i32(0), constants.i32(element)],
  });
}

/** An undefined entry becomes poison. LLVM folds an all-poison array into one poison value. */
function createConstantArray(
  module: Module,
  element: TypeId,
  entries: readonly (ConstantId | undefined)[],
): ConstantId {
  const { types, constants } = module.context;
  const type = types.array(element, entries.length);
  const missing = constants.poison(element);
  const operands = entries.map((entry) => entry ?? missing);
  return operands.every((entry) => entry === missing) ? constants.poison(type) : constants.aggregate(type, operands);
}

/** Returns the element type of the lookup tables. */
export function getTableEntryType({ context: { types } }: Module, options: LdsOptions): TypeId {
  return options.ldsTablesHoldPointers ? types.pointer(AddressSpace.Local) : types.i32;
}

function createOffsetRow(
  module: Module,
  entryType: TypeId,
  addresses: readonly (ConstantId | undefined)[],
): ConstantId {
  const { constants } = module.context;
  const offsets = addresses.map((address) => address && constants.cast(Op.PtrToInt, address, entryType));
  return createConstantArray(module, entryType, offsets);
}

function addTable(module: Module, name: ByteString, initializer: ConstantId): GlobalVariable {
  const valueType = module.context.constants.get(initializer).type;
  return addVariable(module, name, { valueType, initializer, constant: true, addressSpace: AddressSpace.Constant });
}

/** buildLookupTable. The entries, one per kernel and variable, are only materialized for emitted IR. */
function addLookupTable(
  module: Module,
  plan: LoweringPlan,
  entryType: TypeId,
  structs: LoweredGlobals["structs"],
): GlobalVariable {
  const { preservesFullIr } = module;
  const { types } = module.context;
  const rows = plan.numberedKernels.map(({ kernelStruct }) => {
    if (!preservesFullIr) return undefined;
    const struct = kernelStruct && structs.get(kernelStruct);
    const fields = plan.tableVariables.map(({ symbol }) => kernelStruct?.fields.get(symbol));
    return createOffsetRow(
      module,
      entryType,
      fields.map((field) => struct && field && getFieldAddress(module, struct, field)),
    );
  });
  const rowType = types.array(entryType, plan.tableVariables.length);
  return addTable(module, "llvm.amdgcn.lds.offset.table", createConstantArray(module, rowType, rows));
}

/** lowerDynamicLDSVariables */
function addDynamicStarts(
  module: Module,
  plan: LoweringPlan,
  entryType: TypeId,
): Pick<LoweredGlobals, "dynamicStarts" | "dynamicTable"> {
  const { types } = module.context;
  const dynamicStarts = new Map<Frame, GlobalVariable>();
  const addresses = plan.numberedKernels.map((frame) => {
    if (frame.dynamicVariables.length === 0) return undefined;
    const start = addVariable(module, `llvm.amdgcn.${module.get(frame.kernel)?.name}.dynlds`, {
      valueType: types.array(types.i8, 0),
      linkage: "external",
      ...createAbsoluteAddressFields(module, frame.size, frame.dynamicAlignment),
    });
    dynamicStarts.set(frame, start);
    return module.getAddress(start);
  });
  if (dynamicStarts.size === 0) return { dynamicStarts, dynamicTable: undefined };
  return {
    dynamicStarts,
    dynamicTable: addTable(module, "llvm.amdgcn.dynlds.offset.table", createOffsetRow(module, entryType, addresses)),
  };
}

/** removeFromUsedLists. Each list keeps its position in the module. */
function removeFromUsedLists(module: Module, isRemoved: (symbol: SymbolId) => boolean): void {
  const { types, constants } = module.context;
  for (const name of USED_LISTS) {
    const list = module.getByName(name);
    if (list?.kind !== "variable") continue;
    const kept = [...new Set(getAppendingListElements(module, name))].filter((element) => {
      const symbol = constants.getUnderlyingSymbol(element);
      return symbol === undefined || !isRemoved(symbol);
    });
    const valueType = types.array(types.member(list.valueType, 0) ?? types.pointer(), kept.length);
    if (kept.length === 0) module.delete(list.symbol);
    else module.set({ ...list, valueType, initializer: constants.aggregate(valueType, kept) });
  }
}

export function addLoweredGlobals(module: Module, plan: LoweringPlan, options: LdsOptions): LoweredGlobals {
  const entryType = getTableEntryType(module, options);
  const structs = new Map<LdsStruct, GlobalVariable>();
  if (plan.moduleStruct) {
    const struct = addStruct(module, "llvm.amdgcn.module.lds", plan.moduleStruct, 0);
    structs.set(plan.moduleStruct, struct);
    setUsedList(module, "llvm.compiler.used", [...getUsedListMembers(module, "llvm.compiler.used"), struct]);
  }
  for (const { kernel, kernelStruct, kernelStructAddress } of plan.frames.values()) {
    if (!kernelStruct) continue;
    const name = `llvm.amdgcn.kernel.${module.get(kernel)?.name}.lds`;
    structs.set(kernelStruct, addStruct(module, name, kernelStruct, kernelStructAddress));
  }
  const members = new Set([...structs.keys()].flatMap(({ fields }) => [...fields.keys()]));
  if (members.size > 0) removeFromUsedLists(module, (symbol) => members.has(symbol));
  const table = plan.tableVariables.length > 0 ? addLookupTable(module, plan, entryType, structs) : undefined;
  return { structs, table, ...addDynamicStarts(module, plan, entryType) };
}
