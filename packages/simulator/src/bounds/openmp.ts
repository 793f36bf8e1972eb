// The variables of an OpenMP kernel. openmp-opt creates LDS variables, and forwards stores across barriers.
import type { Configuration } from "@lto-sim/amdgpu-target";
import {
  createLazy,
  type DefinedFunction,
  getElement,
  type GlobalVariable,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import type { LdsVariable } from "@lto-sim/lds-pass";
import {
  CallDepth,
  findPossibleOpenMpLds,
  type LdsAllocation,
  type PossibleLds,
  RetainedOpenMpLds,
} from "@lto-sim/optimizer";
import type { LoweringVisibility } from "./certain-lds.ts";

/** The largest alignment that superAlignLDSGlobals gives a variable. */
const SUPER_ALIGNMENT = 16;

export class OpenMpLdsUses {
  readonly #module: Module;
  readonly #variables: ReadonlyMap<SymbolId, LdsVariable>;
  readonly #possibleByKernel: ReadonlyMap<SymbolId, PossibleLds>;
  readonly #inlines: boolean;
  readonly #getRetained: () => RetainedOpenMpLds;

  constructor(
    module: Module,
    variables: ReadonlyMap<SymbolId, LdsVariable>,
    configuration: Configuration,
    isThin: boolean,
  ) {
    this.#module = module;
    this.#variables = variables;
    this.#inlines = isThin || configuration.optimization >= 2;
    const options = { wavefrontSize: configuration.gpu.wavefrontSize, isThin };
    this.#getRetained = createLazy(
      () => new RetainedOpenMpLds(module, { ...options, ldsLimit: configuration.gpu.ldsLimit }),
    );
    this.#possibleByKernel = findPossibleOpenMpLds(module, {
      ...options,
      inlines: this.#inlines,
      parallelEntry: configuration.behaviours.openMpParallelEntry,
    });
  }

  /** Only such a variable can be in the module struct. */
  mayBelongToSeveralKernels({ symbol }: LdsVariable): boolean {
    return (this.#getKernelCounts().get(symbol) ?? 0) > 1;
  }

  readonly #getKernelCounts = createLazy(() => {
    const counts = new Map<SymbolId, number>();
    for (const { variables } of this.#possibleByKernel.values())
      for (const { symbol } of variables) counts.set(symbol, (counts.get(symbol) ?? 0) + 1);
    return counts;
  });

  /** `certain` is a subset of `possible`, by identity. Without `visibility`, no evidence is trusted. */
  findContents(
    kernel: DefinedFunction,
    visibility: LoweringVisibility | undefined,
  ): { possible: LdsVariable[]; certain: LdsVariable[] } {
    const { variables = [], allocations = [] } = this.#possibleByKernel.get(kernel.symbol) ?? {};
    const retained = visibility ? this.#findRetainedVariables(kernel, visibility) : [];
    const uncertain = [...allocations];
    const certain = retained.map((global) => {
      const declared = this.#variables.get(global.symbol);
      if (declared) return declared;
      // It is one copy of a globalized local.
      const size = this.#module.layout.getAllocSize(global.valueType);
      const index = uncertain.findIndex((allocation) => allocation.size === size && allocation.count > 0);
      const allocation = getElement(uncertain, index);
      uncertain[index] = { ...allocation, count: allocation.count - 1 };
      return { ...this.#describeAllocation(allocation), size };
    });
    const possible = new Set([
      ...certain,
      ...variables.flatMap(({ symbol }) => this.#variables.get(symbol) ?? []),
      ...uncertain.filter(({ count }) => count > 0).map((allocation) => this.#describeAllocation(allocation)),
    ]);
    return { possible: [...possible], certain };
  }

  #findRetainedVariables(
    kernel: DefinedFunction,
    { maxDepth, followsUnknownCalls }: LoweringVisibility,
  ): GlobalVariable[] {
    const retained = this.#getRetained();
    const own = retained.findVariables(kernel.symbol, maxDepth === CallDepth.Indirect);
    // Codegen inlines the parallel entry, so the lowering must come first.
    const sharesRegions = !this.#inlines && followsUnknownCalls;
    return sharesRegions ? [...new Set([...own, ...retained.findVariablesOfAllRegions(kernel)])] : own;
  }

  /** Represents all the copies of `allocation` as one variable. */
  #describeAllocation({ size, alignment, count }: LdsAllocation): LdsVariable {
    const { symbols, types } = this.#module.context;
    const maxAlignment = Math.max(alignment, SUPER_ALIGNMENT);
    return {
      symbol: symbols.createUnique(),
      name: "a globalized local",
      file: "",
      type: types.i8,
      size: count * Math.ceil(size / maxAlignment) * maxAlignment,
      alignment: maxAlignment,
      typeAlignment: 1,
      dynamic: false,
      address: undefined,
    };
  }
}
