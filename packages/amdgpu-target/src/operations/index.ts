// Finds the operations of a function that codegen or the linker rejects.
import {
  type Body,
  collectSymbols,
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  type Global,
  type GlobalFunction,
  hasAttribute,
  type Instruction,
  isConstant,
  isKernel,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import { getFunctionGpu, getWavefrontSize } from "../config/function-target.ts";
import { getUnusualInstructions, isStaticAlloca } from "../codegen/unusual-instructions.ts";
import type { Configuration } from "../config/configuration.ts";
import { SubtargetTable } from "../config/operation-table.ts";
import { checkAssembly } from "./assembly.ts";
import { checkGlobal, type GlobalRejections } from "./globals.ts";
import { getInstructionName } from "./names.ts";
import { lookUpOperation, type RejectedOperation, type Rejection } from "./rejection.ts";

/** When each attribute makes codegen instrument a function. */
const INSTRUMENTING_ATTRIBUTES = new Map([
  ["sspreq", "always"],
  ["sspstrong", "with-allocas"],
  ["ssp", "with-allocas"],
  ["safestack", "with-allocas"],
  ["split-stack", "sometimes"],
  ["fentry-call", "sometimes"],
  ["function-instrument", "sometimes"],
]);
/** Calling conventions that every release supports: C, fastcc, coldcc and the kernels'. */
const hasCommonConvention = (fn: GlobalFunction): boolean => fn.callingConvention <= 9 || isKernel(fn);

/** Checks the functions of one link. Results are cached by subtarget and symbol, so a function costs a few lookups. */
export class OperationChecker {
  readonly #configuration: Configuration;
  readonly #tables = new Map<string, SubtargetTable>();
  readonly #rejections = new Map<SubtargetTable, Map<Global, GlobalRejections | undefined>>();

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
  }

  getTable(fn: GlobalFunction | undefined): SubtargetTable {
    const configuration = this.#configuration;
    const gpu = fn ? getFunctionGpu(fn, configuration) : configuration.gpu;
    const wavefrontSize = fn ? getWavefrontSize(fn, gpu) : gpu.wavefrontSize;
    const isOptimized = configuration.codegenOptimization > 0 && !hasAttribute(fn?.attributes.function, "optnone");
    return this.#tables.getOrInsertComputed(
      `${gpu.name} ${wavefrontSize} ${isOptimized}`,
      () => new SubtargetTable(configuration.release, gpu, wavefrontSize, isOptimized),
    );
  }

  checkModuleAssembly({ header }: Module): Rejection | undefined {
    return checkAssembly(header.asm, "module-level", this.getTable(undefined));
  }

  /** Includes operations in dead code. `table` is that of the function into which `fn` was inlined, if any. */
  findRejectedOperations(module: Module, fn: DefinedFunction, table = this.getTable(fn)): RejectedOperation[] {
    const body = fn.body();
    const found = [
      ...this.#checkGlobals(module, body, table),
      ...checkInlineAssembly(module, body, table),
      ...checkVariadicCalls(module, body, table),
      ...checkInstructions(module, body, table),
      ...checkFunctionProperties(fn, table),
    ];
    const condition = "this GPU behaves as the closest one that was probed";
    return table.isProbed ? found : found.map((rejection) => ({ ...rejection, condition }));
  }

  #checkGlobals(module: Module, body: Body, table: SubtargetTable): RejectedOperation[] {
    const { symbols, calls, addressUsers } = getReferences(body);
    const cache = this.#rejections.getOrInsertComputed(table, () => new Map());
    const getRejections = (symbol: SymbolId | undefined): GlobalRejections | undefined => {
      const global = symbol === undefined ? undefined : module.get(symbol);
      return global && cache.getOrInsertComputed(global, () => checkGlobal(global, table));
    };
    if (!symbols.some(getRejections)) return [];
    const listAddressed = (user: Instruction): SymbolId[] =>
      body
        .getOperands(user)
        .filter(isConstant)
        .flatMap((constant) => collectSymbols(body.context.constants, constant));
    return [
      ...calls.flatMap((call) => locateRejection(getRejections(body.getCalleeSymbol(call))?.call, call)),
      ...addressUsers.flatMap((user) =>
        listAddressed(user).flatMap((symbol) => locateRejection(getRejections(symbol)?.address, user)),
      ),
    ];
  }
}

function locateRejection(rejection: Rejection | undefined, instruction: Instruction): RejectedOperation[] {
  return rejection ? [{ ...rejection, instruction }] : [];
}

function checkInlineAssembly({ header }: Module, body: Body, table: SubtargetTable): RejectedOperation[] {
  return getReferences(body).unnamedCalls.flatMap((call) => {
    const value = body.callee(call);
    const callee = isConstant(value) ? body.context.constants.get(value) : undefined;
    const rejection = callee?.kind === "asm" ? checkAssembly(callee.text, "inline", table) : undefined;
    // Module-level assembly may define the mnemonic as a macro.
    return locateRejection(
      rejection && header.asm.includes(".macro") ? { ...rejection, message: undefined } : rejection,
      call,
    );
  });
}

function checkVariadicCalls(module: Module, body: Body, table: SubtargetTable): RejectedOperation[] {
  const rejection = lookUpOperation(table, "call.variadic", "a call of a variadic function");
  if (!rejection) return [];
  return getReferences(body)
    .calls.filter((call) => body.context.types.signature(body.getAuxType(call)).variadic)
    // Codegen expands printf itself.
    .filter((call) => !/^(llvm\.|printf$)/.test(getCalledFunction(module, body, call)?.name ?? ""))
    .flatMap((call) => locateRejection(rejection, call));
}

function checkInstruction(name: string, table: SubtargetTable): Rejection | undefined {
  // The table infers a rejection on all GPUs from two that have no GDS, which is address space 2.
  return lookUpOperation(table, name, name, name.endsWith(".p2") ? "this GPU has no GDS" : undefined);
}

function checkInstructions(module: Module, body: Body, table: SubtargetTable): RejectedOperation[] {
  const { allocas, candidates } = getUnusualInstructions(body);
  const dynamicAlloca = lookUpOperation(table, "alloca.dynamic", "an alloca of variable size");
  return [
    ...candidates.flatMap((id) => locateRejection(checkInstruction(getInstructionName(module, body, id), table), id)),
    ...(dynamicAlloca ? allocas : []).flatMap((id) =>
      isStaticAlloca(body, id) ? [] : locateRejection(dynamicAlloca, id),
    ),
  ];
}

function checkFunctionProperties(fn: DefinedFunction, table: SubtargetTable): Rejection[] {
  const id = fn.callingConvention;
  const found = [
    hasCommonConvention(fn) ? undefined : lookUpOperation(table, `convention.${id}`, `the calling convention ${id}`),
  ];
  for (const { name } of fn.attributes.function) {
    const occasion = INSTRUMENTING_ATTRIBUTES.get(name);
    if (
      occasion === undefined ||
      (occasion === "with-allocas" && getUnusualInstructions(fn.body()).allocas.length === 0)
    )
      continue;
    const condition = occasion === "always" ? undefined : "codegen instruments this function";
    found.push(lookUpOperation(table, `attribute.${name}`, `the attribute ${name}`, condition));
  }
  return found.filter((rejection) => rejection !== undefined);
}
