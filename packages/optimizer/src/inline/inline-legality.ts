import {
  type Body,
  type DefinedFunction,
  getReferences,
  hasAttribute,
  type Instruction,
  type InstructionView,
  type Module,
  Op,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { hasFnAttr } from "../analysis/memory-effects.ts";

const UNINLINABLE_INTRINSIC = /^llvm\.(va_start|localescape|icall\.branch\.funnel)/;

/** isInlineViable. `body` is the callee's own body or a pruned clone of it. */
export function isInlineViable(module: Module, callee: DefinedFunction, body: Body): boolean {
  const cfg = getCfg(body);
  if (cfg.labels.some((_, block) => body.op(cfg.terminator(block)) === Op.IndirectBr)) return false;
  const { callees, calls } = getReferences(body);
  if (
    callees.some(({ symbol }) => symbol === callee.symbol || UNINLINABLE_INTRINSIC.test(module.get(symbol)?.name ?? ""))
  )
    return false;
  return !calls.some((call) => hasFnAttr(module, body, call, "returns_twice"));
}

/** Whether `call` or its callee has `alwaysinline`, and `call` does not have `noinline`. */
export function isMandatoryInline(module: Module, code: InstructionView, call: Instruction): boolean {
  return (
    hasFnAttr(module, code, call, "alwaysinline") &&
    !hasAttribute(code.getCallSite(call).attributes.function, "noinline")
  );
}
