import { getKernelSlots, type KernelCode, reportSlot, type Slot } from "@lto-sim/amdgpu-target";
import { createLazy, type DefinedFunction, getElement } from "@lto-sim/ir";
import { type CallEdge, formatGlobalName, KernelPaths, type NamedGlobal, type UseGraph } from "@lto-sim/lds-pass";
import { findLdsReductions } from "../check/lds-reductions.ts";
import type { ExplainedVariable, LdsReduction, PathStep } from "../model/report.ts";
import { type IndexedGlobal, SourceIndex } from "../model/source-index.ts";
import type { InputFunctions } from "./input-functions.ts";

const UNKNOWN_CALLS = { indirect: "indirect-call", asm: "inline-asm", declaration: "external-call" } as const;

const getNameAndFile = (global: NamedGlobal): Pick<PathStep, "name" | "file"> => ({
  name: formatGlobalName(global),
  file: global.file,
});

/** Builds one kernel's explanation from the records of LDS lowering. */
export class FrameExplainer {
  readonly #kernel: KernelCode;
  readonly #inputFunctions: InputFunctions;
  readonly #sources: SourceIndex;
  readonly #paths: (() => KernelPaths) | undefined;

  constructor(kernel: KernelCode, inputFunctions: InputFunctions, sources: SourceIndex) {
    const { lowered } = kernel;
    this.#kernel = kernel;
    this.#inputFunctions = inputFunctions;
    this.#sources = sources;
    this.#paths =
      lowered && createLazy(() => new KernelPaths(lowered.lowering.uses, lowered.lowering.reach, lowered.index));
  }

  /** Each `path` is computed on access: thousands of variables along a deep call chain would need quadratic memory. */
  explainVariables(): ExplainedVariable[] {
    const { lowered } = this.#kernel;
    const directlyUsed = new Set(lowered && getElement(lowered.lowering.uses.functions, lowered.index).variables);
    return getKernelSlots(this.#kernel).map((slot) => {
      const getPath = (): PathStep[] => this.#buildPath(slot, directlyUsed.has(slot.variable));
      const origin = this.#sources.getOrigin(slot.variable);
      return {
        ...reportSlot(slot),
        ...this.#sources.locateDefinition(slot.variable),
        ...(origin && { origin }),
        alignment: slot.variable.alignment,
        get path() {
          return getPath();
        },
      };
    });
  }

  findReductions(): LdsReduction[] {
    const { lowered } = this.#kernel;
    return lowered && this.#paths ? findLdsReductions(lowered, this.#paths(), this.#sources) : [];
  }

  #buildPath({ variable, strategy }: Slot, isDirectUse: boolean): PathStep[] {
    const uses = this.#kernel.lowered?.lowering.uses;
    const edges = (isDirectUse ? undefined : this.#paths?.().findCallPath(variable)) ?? [];
    if (!isDirectUse && edges.length === 0 && strategy === "module") return [];
    const last = edges.at(-1);
    const user = uses && last ? getElement(uses.functions, last.callee).fn : this.#kernel.fn;
    return [
      { via: "kernel", ...getNameAndFile(this.#kernel.fn), ...this.#sources.locateDefinition(this.#kernel.fn) },
      ...(uses ? edges.flatMap((edge) => this.#getEdgeSteps(uses, edge)) : []),
      ...this.#getDirectSteps(user, variable, "use"),
    ];
  }

  #getEdgeSteps({ functions }: UseGraph, { caller, callee, assumed }: CallEdge): PathStep[] {
    const { fn, addressTakers } = getElement(functions, callee);
    const { fn: from, unknownCall } = getElement(functions, caller);
    if (!assumed || !unknownCall) return this.#getDirectSteps(from, fn, "call");
    return [
      {
        via: UNKNOWN_CALLS[unknownCall.kind],
        ...getNameAndFile(fn),
        ...(unknownCall.kind === "declaration"
          ? this.#sources.locateUse(from, unknownCall.callee.symbol)
          : this.#sources.locateUnknownCall(from)),
        ...(unknownCall.kind === "declaration" && { callee: formatGlobalName(unknownCall.callee) }),
        addressTakenIn: addressTakers.map(getNameAndFile),
      },
    ];
  }

  /** Returns the steps from `user` through the functions inlined into it to `target`. */
  #getDirectSteps(user: DefinedFunction, target: NamedGlobal & IndexedGlobal, via: "call" | "use"): PathStep[] {
    const inlined = this.#inputFunctions.findInlinedChain(user, target.symbol);
    return [...inlined, target].map((global, index) => ({
      via: global === target ? via : "inlined",
      ...getNameAndFile(global),
      ...this.#sources.locateUse(inlined[index - 1] ?? user, global.symbol),
    }));
  }
}
