// Globalized locals, which clang allocates from the runtime in case another thread uses them. AAHeapToStack moves them
// to the stack if no other thread can; AAHeapToShared turns those of a team's initial thread into LDS variables.
import {
  AddressSpace,
  type Body,
  type BodyEditor,
  type ByteString,
  type ConstantId,
  type DefinedFunction,
  encodeAlignment,
  findAttribute,
  getUseLists,
  type GlobalVariable,
  type Instruction,
  isDefinedFunction,
  makeVariable,
  type Module,
  Op,
  packMemoryDetail,
  PassRecordKey,
} from "@lto-sim/ir";
import { getCalleeName } from "../analysis/memory-effects.ts";
import type { Attributor } from "./attributor.ts";
import type { Site } from "./program-graph.ts";
import { Runtime } from "./runtime.ts";

/** The LDS variables that the link made of locals, with the function that each belonged to. */
export const DEGLOBALIZED_LOCALS = new PassRecordKey<{ readonly name: ByteString; readonly owner: DefinedFunction }>(
  "deglobalized locals",
);

/** A call of `Runtime.allocate`. */
interface Allocation {
  readonly instruction: Instruction;
  readonly frees: readonly Instruction[];
  readonly size: number | undefined;
  readonly alignment: number;
}

interface PlacedAllocation extends Allocation {
  readonly storage: "stack" | "lds" | "runtime";
}

export type GlobalizedLocal = PlacedAllocation & Site;

export function describeAllocation(module: Module, body: Body, instruction: Instruction): Allocation {
  const alignment = findAttribute(body.getCallSite(instruction).attributes.result, "align");
  return {
    instruction,
    frees: getUseLists(body)
      .get(instruction)
      .filter((user) => getCalleeName(module, body, user) === Runtime.free),
    size: body.getIntegerValue(body.operand(instruction, 0)),
    alignment: alignment?.kind === "integer" ? Number(alignment.value) : 1,
  };
}

export function findGlobalizedLocals(attributor: Attributor): GlobalizedLocal[] {
  const { module, memory, domain } = attributor;
  const allocate = module.getByName(Runtime.allocate);
  const calls = (isDefinedFunction(allocate) && attributor.getFunctionState(allocate.symbol)?.callers) || [];
  return calls.map((call) => {
    const { functionState } = call;
    const allocation = describeAllocation(module, functionState.body, call.instruction);
    if (functionState.isOptNone) return { ...allocation, functionState, storage: "runtime" };
    const { hasEscaped, isStoredInLds } = memory.getAllocatedObject(call);
    const isFreedOnce = allocation.frees.length === 1;
    const isUnshared = isFreedOnce && !domain.maySynchronize(functionState);
    const isOnePerTeam = allocation.size !== undefined && isFreedOnce && domain.isInitialThreadOnly(call);
    const storage = isUnshared || !(hasEscaped || isStoredInLds) ? "stack" : isOnePerTeam ? "lds" : "runtime";
    return { ...allocation, functionState, storage };
  });
}

/** `editor` edits the body of `owner`. */
export function deglobalizeLocal(
  module: Module,
  editor: BodyEditor,
  owner: DefinedFunction,
  local: PlacedAllocation,
): void {
  if (local.storage === "runtime") return;
  const { instruction } = local;
  const pointer = (local.storage === "stack" ? allocateOnStack : allocateInLds)(module, editor, owner, local);
  editor.redefine(instruction, { op: Op.AddrSpaceCast, type: editor.type(instruction), operands: [pointer] });
  for (const free of local.frees) editor.erase(free);
}

function allocateOnStack(
  { context, layout }: Module,
  editor: BodyEditor,
  owner: DefinedFunction,
  { instruction, size, alignment }: Allocation,
) {
  const { types, constants } = context;
  return editor.insertBefore(size === undefined ? instruction : editor.next(owner.body().entry), {
    op: Op.Alloca,
    type: types.pointer(layout.allocaAddressSpace),
    auxType: size === undefined ? types.i8 : types.array(types.i8, size),
    detail: packMemoryDetail(encodeAlignment(alignment)),
    operands: [size === undefined ? editor.operand(instruction, 0) : constants.i32(1)],
  });
}

function allocateInLds(
  module: Module,
  editor: BodyEditor,
  owner: DefinedFunction,
  { instruction, size = 0, alignment }: Allocation,
) {
  const { types } = module.context;
  const name = module.makeUniqueName(`${editor.notes.get(instruction)?.name ?? ""}_shared`);
  module.passRecords.add(DEGLOBALIZED_LOCALS, { name, owner });
  return addLdsVariable(module, { name, file: owner.file, valueType: types.array(types.i8, size), alignment });
}

export function addLdsVariable(
  module: Module,
  fields: Pick<GlobalVariable, "name" | "file" | "valueType" | "alignment">,
): ConstantId {
  const { constants, symbols } = module.context;
  const variable = makeVariable({
    ...fields,
    symbol: symbols.createUnique(),
    name: module.makeUniqueName(fields.name),
    addressSpace: AddressSpace.Local,
    linkage: "internal",
    initializer: constants.poison(fields.valueType),
  });
  return module.getAddress(module.set(variable));
}
