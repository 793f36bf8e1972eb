import {
  type Attribute,
  type GlobalFunction,
  makeFunction,
  type Module,
  type NewInstruction,
  Op,
  PLAIN_CALL,
  type Value,
} from "@lto-sim/ir";

const createFlagAttributes = (...names: string[]): Attribute[] => names.map((name) => ({ kind: "flag", name }));

function createPureAttributes(...extraFlags: string[]): Attribute[] {
  const common = createFlagAttributes("nocallback", "nofree", "nosync", "nounwind", "willreturn", ...extraFlags);
  return [...common, { kind: "integer", name: "memory", value: 0 }];
}

function getOrInsertDeclaration(
  module: Module,
  fields: Pick<GlobalFunction, "name" | "valueType" | "attributes">,
): GlobalFunction {
  const existing = module.getByName(fields.name);
  if (existing?.kind === "function") return existing;
  return module.set(makeFunction({ symbol: module.context.symbols.internExternal(fields.name), ...fields }));
}

/**
 * markUsedByKernel: an explicit use that exposes the frame to promote-alloca and is removed before instruction
 * selection.
 */
export function declareExplicitUse(module: Module): (address: Value) => NewInstruction {
  const { types, callSites } = module.context;
  const valueType = types.function(types.void, []);
  const attributes = { function: createPureAttributes(), result: [], parameters: [] };
  const callee = module.getAddress(getOrInsertDeclaration(module, { name: "llvm.donothing", valueType, attributes }));
  const detail = callSites.add({ ...callSites.get(PLAIN_CALL), bundles: [{ tag: "ExplicitUse", operandCount: 1 }] });
  return (address) => ({ op: Op.Call, type: types.void, auxType: valueType, detail, operands: [address, callee] });
}

export function declareKernelId(module: Module): NewInstruction {
  const { types } = module.context;
  const valueType = types.function(types.i32, []);
  const attributes = {
    function: createPureAttributes("speculatable"),
    result: createFlagAttributes("noundef"),
    parameters: [],
  };
  const callee = module.getAddress(
    getOrInsertDeclaration(module, { name: "llvm.amdgcn.lds.kernel.id", valueType, attributes }),
  );
  return { op: Op.Call, type: types.i32, auxType: valueType, detail: PLAIN_CALL, operands: [callee] };
}
