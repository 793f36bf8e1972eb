// The passes that -amdgpu-enable-hipstdpar adds. With --hipstdpar, clang compiles all host code for the device, and
// these passes remove what no kernel calls.
import {
  AddressSpace,
  type DefinedFunction,
  getCalledFunctions,
  getUsedListMembers,
  type GlobalFunction,
  isDefinedFunction,
  isIntrinsic,
  isKernel,
  makeFunction,
  type Module,
  type Pass,
  type PassRun,
  replaceGlobals,
  setUsedList,
  toText,
  USED_LISTS,
} from "@lto-sim/ir";
import { createDiagnostic, formatCallPath, formatGlobalName, formatNameAndFile } from "@lto-sim/lds-pass";
import type { Behaviours } from "../config/behaviours.ts";

const UNSUPPORTED_SUFFIX = "__hipstdpar_unsupported";
const FORWARDED_INTRINSIC =
  /^llvm\.((a(cos|sin|tan2?)|(cos|sin)h|modf|tanh?)\.\w+|(cos|exp2?|log(10|2)?|pow|sin)\.f64)$/;
const FORWARDED_FUNCTION =
  /^(a(cos|sin|tan)h|cbrt|erfc?|fdim|expm1|hypot|i?logb|[lt]gamma|log1p|next(after|toward)|rem(ainder|quo)|scalbl?n)(?<single>f?)$/;

function getForwardingName({ name }: GlobalFunction): string | undefined {
  if (FORWARDED_INTRINSIC.test(name)) return name.replace("llvm", "__hipstdpar").replaceAll(".", "_");
  const match = FORWARDED_FUNCTION.exec(name);
  return match ? `__hipstdpar_${match[1]}_${match.groups?.["single"] ? "f32" : "f64"}` : undefined;
}

/** HipStdParMathFixupPass: redirects the math functions that the backend lacks to the library's forwarding layer. */
const mathFixupPass: Pass = {
  name: "hipstdpar-math-fixup",
  className: "HipStdParMathFixupPass",
  run(module) {
    const replacements = module.functions().flatMap((fn) => {
      const name = getForwardingName(fn);
      if (name === undefined) return [];
      const symbol = module.context.symbols.internExternal(name);
      const target = module.getByName(name) ?? module.set(makeFunction({ symbol, name, valueType: fn.valueType }));
      return [[module.getAddress(fn), module.getAddress(target)] as const];
    });
    replaceGlobals(module, new Map(replacements));
    return "none";
  },
};

/** Maps each function that a kernel calls, directly or transitively, to one of its callers. */
function findCallers(module: Module): Map<GlobalFunction, DefinedFunction | undefined> {
  const kernels = module.getDefinedFunctions().filter(isKernel);
  const callers = new Map<GlobalFunction, DefinedFunction | undefined>(kernels.map((kernel) => [kernel, undefined]));
  for (const fn of callers.keys()) {
    if (isDefinedFunction(fn))
      for (const callee of getCalledFunctions(module, fn.body())) callers.getOrInsert(callee, fn);
  }
  return callers;
}

function reportUnsupportedCalls(callers: ReturnType<typeof findCallers>, run: PassRun): void {
  for (const callee of callers.keys().filter(({ name }) => name.includes(UNSUPPORTED_SUFFIX))) {
    const path: GlobalFunction[] = [];
    for (let fn = callers.get(callee); fn; fn = callers.get(fn)) path.push(fn);
    const name = toText(callee.name.slice(0, callee.name.lastIndexOf(UNSUPPORTED_SUFFIX)));
    const message =
      `Accelerator does not support the ${name === "__ASM" ? "ASM block" : `${name} function`}: ` +
      `${formatNameAndFile(path[0] ?? callee)} uses it. Call path: ${formatCallPath(path.map(formatGlobalName).reverse())}. ` +
      "Keep it out of the code that a parallel algorithm runs";
    run.report(createDiagnostic(path, { code: "unsupported-operation", message }));
  }
}

/** HipStdParAcceleratorCodeSelectionPass */
function createCodeSelectionPass(definesHostVariables: boolean): Pass {
  return {
    name: "hipstdpar-select-accelerator-code",
    className: "HipStdParAcceleratorCodeSelectionPass",
    run(module, run) {
      const { constants, types } = module.context;
      const callers = findCallers(module);
      reportUnsupportedCalls(callers, run);
      // LLVM stops at an unsupported call, so its placeholder is no undefined symbol.
      const isKept = (fn: GlobalFunction): boolean =>
        isIntrinsic(fn) || (callers.has(fn) && !fn.name.includes(UNSUPPORTED_SUFFIX));
      const removed = new Set(module.functions().filter((fn) => !isKept(fn)));
      for (const list of USED_LISTS)
        setUsedList(
          module,
          list,
          getUsedListMembers(module, list).filter((member) => !removed.has(member as GlobalFunction)),
        );
      for (const { symbol } of removed) module.delete(symbol);
      replaceGlobals(
        module,
        new Map(
          removed.values().map((fn) => [module.getAddress(fn), constants.poison(types.pointer(fn.addressSpace))]),
        ),
      );
      for (const variable of definesHostVariables ? module.variables() : []) {
        if (variable.addressSpace === AddressSpace.Global && variable.initializer === undefined)
          module.set({ ...variable, initializer: constants.poison(variable.valueType) });
      }
      return "none";
    },
  };
}

export function createStdparPasses({ stdparPasses }: Behaviours): Pass[] {
  if (stdparPasses === "none") return [];
  return stdparPasses === "selection"
    ? [createCodeSelectionPass(false)]
    : [mathFixupPass, createCodeSelectionPass(true)];
}
