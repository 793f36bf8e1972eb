/**
 * A kernel's final LDS frame. AMDGPUMachineFunction appends the unlowered variables to the bytes that lowering
 * reserved.
 */
import {
  AddressSpace,
  alignTo,
  createLazy,
  type DefinedFunction,
  getReferences,
  makeVariable,
  type Module,
  type PassRun,
  type SymbolId,
} from "@lto-sim/ir";
import {
  createDiagnostic,
  describeVariable,
  formatGlobalName,
  formatNameAndFile,
  type Frame,
  getReservedLdsBytes,
  isLdsVariable,
  type LdsStruct,
  type LdsVariable,
  type Lowering,
  LOWERINGS,
  isNamedBarrier,
  SOFTWARE_LDS,
  type SoftwareLds,
} from "@lto-sim/lds-pass";
import { getSelectedSymbols } from "./selection.ts";

export interface VariableReport {
  readonly name: string;
  readonly offset: number;
  readonly size: number;
  /** The input that defines it. */
  readonly file: string;
  /** How it was allocated: one of LowerModuleLDS's strategies, or `promoted` for a private array moved by codegen. */
  readonly strategy: "module" | "kernel" | "table" | "dynamic" | "prelowered" | "appended" | "promoted";
}

export interface Slot {
  readonly variable: LdsVariable;
  readonly offset: number;
  readonly strategy: VariableReport["strategy"];
}

/** The lowering run that allocated a kernel's frame. */
export interface LoweredKernel {
  readonly lowering: Lowering;
  readonly frame: Frame;
  /** The kernel's index in `lowering.uses.functions`. */
  readonly index: number;
}

export interface KernelCode {
  readonly fn: DefinedFunction;
  readonly ldsBytes: number;
  readonly dynamicLds: boolean;
  readonly lowered: LoweredKernel | undefined;
  /** Excludes the members of the module struct, which thousands of kernels may share. */
  readonly ownSlots: readonly Slot[];
  /** Sorted by offset. Computed lazily. */
  readonly variables: readonly VariableReport[];
}

export function getModuleStructSlots(struct: LdsStruct | undefined): Slot[] {
  return Array.from(struct?.fields.values() ?? [], ({ variable, offset }) => ({
    variable,
    offset,
    strategy: "module",
  }));
}

/** Returns the module struct's slots and the kernel's own, sorted by offset. */
export function getKernelSlots(kernel: KernelCode): Slot[] {
  return [...getModuleStructSlots(kernel.lowered?.frame.moduleStruct), ...kernel.ownSlots];
}

export function reportSlot({ variable, offset, strategy }: Slot): VariableReport {
  return { name: formatGlobalName(variable), offset, size: variable.size, file: variable.file, strategy };
}

function getKernelStructSlots({ plan }: Lowering, { kernelStruct, kernelStructAddress }: Frame): Slot[] {
  return Array.from(kernelStruct?.fields.values() ?? [], ({ variable, offset }) => ({
    variable,
    offset: kernelStructAddress + offset,
    strategy: plan.access.get(variable.symbol)?.strategy === "table" ? "table" : "kernel",
  }));
}

/** Lays out the kernels of one partition or ThinLTO module. */
export class FrameBuilder {
  readonly #module: Module;
  readonly #optimizing: boolean;
  readonly #run: PassRun;
  readonly #lowerings: readonly Lowering[];
  readonly #softwareLds: SoftwareLds | undefined;
  readonly #variables = new Map<SymbolId, LdsVariable>();
  readonly #moduleReports = new Map<LdsStruct | undefined, readonly VariableReport[]>();

  constructor(module: Module, optimizing: boolean, run: PassRun) {
    this.#module = module;
    this.#optimizing = optimizing;
    this.#run = run;
    this.#lowerings = module.passRecords.get(LOWERINGS);
    [this.#softwareLds] = module.passRecords.get(SOFTWARE_LDS);
  }

  /** Returns the backend's view of the LDS global `symbol`. An alias is treated as a separate variable. */
  getVariable(symbol: SymbolId): LdsVariable | undefined {
    const global = this.#module.get(symbol);
    if (global?.addressSpace !== AddressSpace.Local || global.kind === "function") return undefined;
    if (this.#softwareLds?.moved.has(symbol) || isNamedBarrier(this.#module, global)) return undefined;
    return this.#variables.getOrInsertComputed(symbol, () => {
      const { name, file, valueType } = global;
      const declared = isLdsVariable(global) ? global : makeVariable({ symbol, name, file, valueType });
      const variable = describeVariable(this.#module, declared);
      return {
        ...variable,
        alignment: declared.alignment || variable.typeAlignment,
        dynamic: variable.size === 0 && global.linkage === "external",
      };
    });
  }

  /** Returns the LDS globals that satisfy `predicate` and that `fn` still references at instruction selection. */
  findSelectedVariables(fn: DefinedFunction, predicate: (variable: LdsVariable) => boolean): LdsVariable[] {
    const filterVariables = (symbols: Iterable<SymbolId>): LdsVariable[] => {
      const found: LdsVariable[] = [];
      for (const symbol of symbols) {
        const variable = this.getVariable(symbol);
        if (variable && predicate(variable)) found.push(variable);
      }
      return found;
    };
    if (filterVariables(getReferences(fn.body()).addressed).length === 0) return [];
    return filterVariables(getSelectedSymbols(fn.body(), this.#optimizing));
  }

  buildFrame(fn: DefinedFunction, promoted: readonly SymbolId[]): KernelCode {
    const lowering = this.#lowerings.find(({ plan }) => plan.frames.has(fn.symbol));
    const frame = lowering?.plan.frames.get(fn.symbol);
    const unallocated = this.findSelectedVariables(fn, ({ address }) => address === undefined);
    const slots = [...this.#collectPreloweredSlots(fn), ...this.#collectKernelStructSlots(fn)];

    let end = getReservedLdsBytes(fn);
    const appendSlot = (variable: LdsVariable, strategy: Slot["strategy"]): void => {
      const offset = alignTo(end, variable.alignment);
      slots.push({ variable, offset, strategy });
      end = offset + variable.size;
    };
    const softwareFrame = this.#softwareLds?.frames.get(fn.symbol);
    if (softwareFrame) appendSlot(softwareFrame.pointer, "kernel");
    for (const variable of unallocated) if (!variable.dynamic) appendSlot(variable, "appended");
    for (const variable of promoted.flatMap((symbol) => this.getVariable(symbol) ?? []))
      appendSlot(variable, "promoted");
    this.#checkAbsoluteAddresses(fn, end);

    const directDynamic = unallocated.filter(({ dynamic }) => dynamic);
    const ldsBytes = directDynamic.reduce((size, { alignment }) => Math.max(size, alignTo(end, alignment)), end);
    if (frame && frame.dynamicVariables.length > 0 && directDynamic.length > 0 && ldsBytes !== frame.size) {
      this.#reportFatalError(fn, directDynamic, "lds-dynamic-address", "Inconsistent metadata on dynamic LDS variable");
    }
    const dynamic = new Map(
      [...((frame ?? softwareFrame)?.dynamicVariables ?? []), ...directDynamic].map((variable) => [
        variable.symbol,
        variable,
      ]),
    );
    for (const variable of dynamic.values()) slots.push({ variable, offset: ldsBytes, strategy: "dynamic" });

    const ownSlots = slots.sort((left, right) => left.offset - right.offset);
    const variables = createLazy(() => this.#reportVariables(frame?.moduleStruct, ownSlots));
    return {
      fn,
      ldsBytes,
      dynamicLds: ownSlots.some(({ variable }) => variable.dynamic),
      lowered: lowering && frame && { lowering, frame, index: lowering.uses.indexBySymbol.get(fn.symbol) as number },
      ownSlots,
      get variables() {
        return variables();
      },
    };
  }

  #reportVariables(moduleStruct: LdsStruct | undefined, ownSlots: readonly Slot[]): readonly VariableReport[] {
    const shared = this.#moduleReports.getOrInsertComputed(moduleStruct, () =>
      getModuleStructSlots(moduleStruct).map(reportSlot),
    );
    return ownSlots.length === 0 ? shared : shared.concat(ownSlots.map(reportSlot));
  }

  /** A kernel has two structs only if the second lowering run aborted. */
  #collectKernelStructSlots(fn: DefinedFunction): Slot[] {
    return this.#lowerings.flatMap((lowering) => {
      const frame = lowering.plan.frames.get(fn.symbol);
      return frame ? getKernelStructSlots(lowering, frame) : [];
    });
  }

  /** Returns the slots of the variables that already had an absolute address in the input. */
  #collectPreloweredSlots(fn: DefinedFunction): Slot[] {
    return getReferences(fn.body()).addressed.flatMap((symbol) => {
      const variable = this.getVariable(symbol);
      if (variable?.address === undefined || this.#lowerings.some(({ created }) => created.has(symbol))) return [];
      return [{ variable, offset: variable.address, strategy: "prelowered" }];
    });
  }

  /** allocateLDSGlobal */
  #checkAbsoluteAddresses(fn: DefinedFunction, staticBytes: number): void {
    if (this.#lowerings.some(({ aborted }) => aborted)) return;
    const misaligned = this.findSelectedVariables(
      fn,
      ({ address = 0, alignment, dynamic }) => !dynamic && address % alignment !== 0,
    );
    const outside = this.findSelectedVariables(
      fn,
      ({ address, size, dynamic }) => !dynamic && address !== undefined && address + size > staticBytes,
    );
    if (misaligned.length > 0) {
      this.#reportFatalError(
        fn,
        misaligned,
        "lds-misaligned",
        "Absolute address LDS variable inconsistent with variable alignment",
      );
    } else if (outside.length > 0) {
      this.#reportFatalError(fn, outside, "lds-outside-frame", "Absolute address LDS variable outside of static frame");
    }
  }

  #reportFatalError(fn: DefinedFunction, variables: readonly LdsVariable[], code: string, summary: string): void {
    const message = `${summary}: ${variables.map(formatNameAndFile).join(", ")} in the kernel ${formatNameAndFile(fn)}`;
    this.#run.report(createDiagnostic([fn, ...variables], { code, message }));
  }
}
