import {
  AddressSpace,
  type Body,
  BodyEditor,
  collectSymbols,
  type DefinedFunction,
  type Diagnostic,
  getCalledFunction,
  getReferences,
  type Global,
  hasAttribute,
  type Instruction,
  isConstant,
  isInterposable,
  makeFunction,
  type Module,
  Op,
  type Pass,
  type PassRun,
  PLAIN_CALL,
  withBody,
} from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile } from "@lto-sim/lds-pass";
import { containsOpenMp } from "@lto-sim/optimizer";

/** The named metadata with the formats of buffered printf, which codegen copies into the code object's note. */
export const PRINTF_FORMATS = "llvm.printf.fmts";

/** getConstantStringInfo requires the string's initializer, which only one partition retains. */
function checkFormat(module: Module, fn: DefinedFunction, body: Body, call: Instruction): Diagnostic | undefined {
  const { constants } = module.context;
  let format = body.operand(call, 0);
  while (!isConstant(format) && [Op.AddrSpaceCast, Op.BitCast].some((op) => op === body.op(format as Instruction))) {
    format = body.operand(format, 0);
  }
  if (isConstant(format) && ["null", "undef", "poison"].includes(constants.get(format).kind)) return undefined;
  const [symbol] = isConstant(format) ? collectSymbols(constants, format) : [];
  const string = symbol === undefined ? undefined : module.get(symbol);
  const isString = string?.kind === "variable" && string.constant && !isInterposable(string);
  if (isString && string.initializer !== undefined) return undefined;
  const cause = isString
    ? `the format ${formatNameAndFile(string)} is defined outside the partition or module that defines ${formatNameAndFile(fn)}`
    : `the format in ${formatNameAndFile(fn)} is not a constant string`;
  return createDiagnostic(isString ? [fn, string] : [fn], {
    code: "printf-format",
    message: `printf format string must be a trivially resolved constant string global variable: ${cause}`,
  });
}

function declareAllocator(module: Module): Global {
  const { types, symbols } = module.context;
  const name = "__printf_alloc";
  const valueType = types.function(types.pointer(AddressSpace.Global), [types.i32]);
  return module.getByName(name) ?? module.set(makeFunction({ symbol: symbols.internExternal(name), name, valueType }));
}

/** Replaces each printf call with the buffer allocation call only, since the stores do not affect the link. */
function bindCalls(module: Module, fn: DefinedFunction, printf: Global, run: PassRun): boolean {
  const body = fn.body();
  if (!getReferences(body).symbols.includes(printf.symbol)) return false;
  const calls = getReferences(body).calls.filter(
    (call) =>
      getCalledFunction(module, body, call) === printf &&
      !hasAttribute(body.getCallSite(call).attributes.function, "nobuiltin"),
  );
  if (calls.length === 0) return false;
  const { types, constants } = module.context;
  const editor = new BodyEditor(body);
  for (const call of calls) {
    const error = checkFormat(module, fn, body, call);
    if (error) run.report(error);
    else {
      const allocator = declareAllocator(module);
      const operands = [constants.i32(0), module.getAddress(allocator)];
      const type = types.pointer(AddressSpace.Global);
      editor.insertBefore(call, { op: Op.Call, type, auxType: allocator.valueType, detail: PLAIN_CALL, operands });
    }
    editor.erase(call);
  }
  module.set(withBody(fn, editor.finish()));
  return true;
}

/** AMDGPUPrintfRuntimeBindingImpl::run: OpenCL's printf becomes a write to a buffer. */
export const bindPrintfPass: Pass = {
  name: "amdgpu-printf-runtime-binding",
  className: "AMDGPUPrintfRuntimeBindingPass",
  title: "AMDGPU Printf lowering",
  run(module, run) {
    const printf = module.getByName("printf");
    if (printf?.kind !== "function" || printf.body || containsOpenMp(module)) return "all";
    const callers = module.getDefinedFunctions().filter((fn) => bindCalls(module, fn, printf, run));
    if (callers.length === 0) return "all";
    module.namedMetadata.set(PRINTF_FORMATS, module.namedMetadata.get(PRINTF_FORMATS) ?? []);
    return "none";
  },
};
