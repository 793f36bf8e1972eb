// Restores the arguments that LLVM 22 removed from intrinsics; the inverse of upgrade/intrinsics.ts. Names need no
// conversion, because LLVM's readers remangle an overloaded intrinsic.
import { findAttribute } from "../model/attributes.ts";
import { BodyEditor } from "../model/body-editor.ts";
import type { Body } from "../model/body.ts";
import { type GlobalFunction, isIntrinsic } from "../model/globals.ts";
import { type ConstantId, type Instruction, isConstant, type SymbolId, type TypeId } from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import { getReferences } from "../analysis/references.ts";
import { Op } from "../model/opcodes.ts";
import { withBody } from "../model/stored-global.ts";
import { LIFETIME, MASKED } from "../upgrade/intrinsics.ts";

interface RestoredArgument {
  readonly index: number;
  readonly type: TypeId;
  readonly getValue: (body: Body, call: Instruction) => number;
}

/** The size argument of a lifetime marker that covers an object of any size. */
const UNKNOWN_SIZE = -1;

function getLifetimeSize({ layout }: Module, body: Body, call: Instruction): number {
  const alloca = body.operand(call, 0);
  if (isConstant(alloca) || body.op(alloca) !== Op.Alloca) return UNKNOWN_SIZE;
  const count = body.getIntegerValue(body.operand(alloca, 0));
  return count === undefined ? UNKNOWN_SIZE : count * layout.getAllocSize(body.getAuxType(alloca));
}

function findRestoredArgument(module: Module, fn: GlobalFunction): RestoredArgument | undefined {
  const { types } = module.context;
  const { parameters, result } = types.signature(fn.valueType);
  if (LIFETIME.test(fn.name) && parameters.length === 1) {
    return { index: 0, type: types.i64, getValue: (body, call) => getLifetimeSize(module, body, call) };
  }
  if (!MASKED.test(fn.name) || parameters.length !== 3) return undefined;
  const pointer = result === types.void ? 1 : 0;
  const getAlignment = (body: Body, call: Instruction): number => {
    const alignment = findAttribute(body.getCallSite(call).attributes.parameters[pointer], "align");
    return alignment?.kind === "integer" ? Number(alignment.value) : 1;
  };
  return { index: pointer + 1, type: types.i32, getValue: getAlignment };
}

export function restoreIntrinsicArguments(module: Module): void {
  const { types, constants, callSites } = module.context;
  const restored = new Map<SymbolId, RestoredArgument & { readonly signature: TypeId }>();
  for (const fn of module.functions()) {
    const argument = isIntrinsic(fn) && !fn.body ? findRestoredArgument(module, fn) : undefined;
    if (!argument) continue;
    const { parameters, result } = types.signature(fn.valueType);
    // LLVM 22's upgrade leaves an unused marker for `i64`, which older releases reject.
    if (parameters[0] === types.i64) module.delete(fn.symbol);
    else {
      const signature = types.function(result, parameters.toSpliced(argument.index, 0, argument.type));
      const attributes = { ...fn.attributes, parameters: fn.attributes.parameters.toSpliced(argument.index, 0, []) };
      module.set({ ...fn, valueType: signature, attributes });
      restored.set(fn.symbol, { ...argument, signature });
    }
  }
  for (const fn of module.getDefinedFunctions()) {
    const body = fn.body();
    if (!getReferences(body).symbols.some((symbol) => restored.has(symbol))) continue;
    const editor = new BodyEditor(body);
    for (const call of body.findByOpcode(Op.Call)) {
      const argument = restored.get(body.getCalleeSymbol(call)!);
      if (!argument) continue;
      const site = body.getCallSite(call);
      const value: ConstantId = constants.integer(argument.type, argument.getValue(body, call));
      const attributes = {
        ...site.attributes,
        parameters: site.attributes.parameters.toSpliced(argument.index, 0, []),
      };
      editor.redefine(call, {
        op: Op.Call,
        type: body.type(call),
        flags: body.flags(call),
        auxType: argument.signature,
        detail: callSites.add({ ...site, attributes }),
        operands: body.getOperands(call).toSpliced(argument.index, 0, value),
      });
    }
    module.set(withBody(fn, editor.finish()));
  }
}
