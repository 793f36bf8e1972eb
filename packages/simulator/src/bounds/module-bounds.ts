// Bounds on the LDS size of each kernel of one module, computed from that module before optimization.
import { type Configuration, getLdsOptions } from "@lto-sim/amdgpu-target";
import {
  alignTo,
  createLazy,
  type DefinedFunction,
  getElement,
  type GlobalVariable,
  isDefinedFunction,
  isKernel,
  isLocal,
  type Module,
  roundUpToPowerOfTwo,
  sumBy,
  type SymbolId,
  toText,
  withLinkage,
} from "@lto-sim/ir";
import {
  describeVariable,
  findVariablesToLower,
  formatGlobalName,
  getReservedLdsBytes,
  isLdsVariable,
  isNamedBarrier,
  type LdsOptions,
  type LdsVariable,
  superAlignVariables,
} from "@lto-sim/lds-pass";
import {
  foldConstantBranches,
  isOpenMpDevice,
  removeDeadGlobals,
  type SearchDepth,
  splitConstantOffsetVariables,
  Survival,
} from "@lto-sim/optimizer";
import { findMaxAccessAlignment, hasWideVectorType, MAX_VECTORIZED_ALIGNMENT } from "./alignments.ts";
import { CertainLdsUses, type LoweringVisibility } from "./certain-lds.ts";
import { type ByteRange, computeLayoutRange, computeMaxSize, type LayoutChoices } from "./frame-size.ts";
import { ModuleStructMembers } from "./module-struct.ts";
import { OpenMpLdsUses } from "./openmp.ts";
import { PossibleLdsUses } from "./possible-lds.ts";
import { PromotionBounds } from "./promoted-arrays.ts";

export interface KernelBounds {
  readonly range: ByteRange;
  /** The decisions of LLVM on which the size depends. */
  readonly reasons: readonly string[];
}

/** The variables of a kernel's frame before promotion. */
interface FrameContents {
  readonly possible: readonly LdsVariable[];
  /** A subset of `possible`. */
  readonly certain: readonly LdsVariable[];
}

/** Returns the variables as lowering will see them, unless the optimizer changes them. */
function describeLdsVariables(source: Module, { importTuning }: Configuration, options: LdsOptions) {
  const module = source.cloneWithoutGlobals();
  for (const variable of source
    .variables()
    .filter((global) => isLdsVariable(global) && !isNamedBarrier(source, global))) {
    if (variable.linkage !== "available_externally") module.set(variable);
    else if (importTuning.ldsBecomesLocal) module.set(withLinkage(variable, "internal"));
    else module.set({ ...variable, linkage: "external", initializer: undefined });
  }
  if (options.superAlign) superAlignVariables(module, options);
  const lowered = findVariablesToLower(module, options);
  const variables = module.variables().map((global) => lowered.get(global.symbol) ?? describeVariable(module, global));
  // A variable with an absolute address is already counted in its kernel's reserved bytes.
  const unallocated = variables.filter(({ address }) => address === undefined);
  return { lowered, variables: new Map(unallocated.map((variable) => [variable.symbol, variable])) };
}

const MAX_DESCRIBED_VARIABLES = 3;
/** In instructions, including those of callees. */
const MAX_SHALLOW_SEARCH_SIZE = 2000;

const isStatic = ({ dynamic }: LdsVariable): boolean => !dynamic;

function alignForDynamicLds(size: number, variables: readonly LdsVariable[]): number {
  return variables.reduce(
    (max, { dynamic, alignment }) => (dynamic ? Math.max(max, alignTo(size, alignment)) : max),
    size,
  );
}

export class ModuleBounds {
  readonly survival: Survival;
  readonly #module: Module;
  readonly #options: LdsOptions;
  readonly #ldsLimit: number;
  readonly #variables: ReadonlyMap<SymbolId, LdsVariable>;
  readonly #loweredVariables: ReadonlyMap<SymbolId, LdsVariable>;
  readonly #openMp: OpenMpLdsUses | undefined;
  readonly #promotion: PromotionBounds;
  readonly #kernelBounds = new Map<string, KernelBounds>();
  readonly #removals = new Map<LdsVariable, boolean>();
  readonly #maxAlignments = new Map<LdsVariable, number>();
  readonly #getPossibleUses = createLazy(() => new PossibleLdsUses(this.#module, this.#variables, this.#options));
  readonly #getCertainUses = createLazy(() => new CertainLdsUses(this.survival, this.#getPossibleUses()));
  readonly #getTypeFacts = createLazy(() => ({ hasWideVectors: hasWideVectorType(this.#module) }));
  readonly #moduleStructs = new Map<number | undefined, ModuleStructMembers>();

  constructor(unoptimized: Module, inputs: readonly Module[], configuration: Configuration, isThin: boolean) {
    const { optimization, internalize, gpu } = configuration;
    const module = (this.#module = unoptimized.clone());
    const isOpenMp = isOpenMpDevice(module) && optimization > 0;
    if (optimization > 0) removeDeadGlobals(module);
    if (optimization >= 2 && !isThin && !isOpenMp) {
      foldConstantBranches(module);
      splitConstantOffsetVariables(module);
    }
    this.#ldsLimit = gpu.ldsLimit;
    this.#options = getLdsOptions(configuration, true);
    ({ lowered: this.#loweredVariables, variables: this.#variables } = describeLdsVariables(
      module,
      configuration,
      this.#options,
    ));
    this.survival = new Survival(module, {
      wavefrontSize: gpu.wavefrontSize,
      unrollsBeforeGlobalOpt: isThin,
      transformsCode: isOpenMp || optimization >= (isThin ? 1 : 2),
      internalizes: internalize,
      countInstructions: ({ symbol }) => this.#getPossibleUses().getCallTree(symbol).instructionCount,
      wasLocal: (symbol) => inputs.flatMap((input) => input.get(symbol) ?? []).some(isLocal),
    });
    this.#openMp = isOpenMp ? new OpenMpLdsUses(module, this.#variables, configuration, isThin) : undefined;
    this.#promotion = new PromotionBounds(module, configuration);
  }

  /**
   * Searches for evidence; it must precede `getBounds`. The budget goes first to the kernels that may decide the
   * verdict. Then the smallest come first, and each has a shallow search before any has a deep one.
   */
  proveVariables(visibility: LoweringVisibility): void {
    if (this.#openMp || this.#variables.size === 0) return;
    const kernels = this.#module.getDefinedFunctions().filter(isKernel);
    const searches = kernels
      .map((kernel) => ({ kernel, candidates: this.#findPossibleVariables(kernel.symbol) }))
      .filter(
        ({ kernel, candidates }) =>
          candidates.some(isStatic) &&
          (!this.survival.isUnchanged(kernel) || this.#getPossibleUses().getCallTree(kernel.symbol).hasUnknownCall),
      )
      .map(({ kernel, candidates }) => ({
        kernel,
        candidates,
        size: this.#getPossibleUses().getCallTree(kernel.symbol).instructionCount,
      }))
      .sort((left, right) => left.size - right.size);
    const certainUses = this.#getCertainUses();
    const searchKernels = (depth: SearchDepth, selected: typeof searches, endsAtOverflow = false): void => {
      this.survival.setSearchDepth(depth);
      certainUses.clearFailures();
      for (const { kernel, candidates } of selected) {
        certainUses.proveVariables(kernel, candidates, visibility, depth);
        if (endsAtOverflow && this.#exceedsLimit(certainUses.findVariables(kernel, candidates, visibility))) return;
      }
    };
    const overflowing = searches.filter(({ candidates }) => this.#exceedsLimit(candidates));
    searchKernels("deep", overflowing, true);
    searchKernels(
      "shallow",
      searches.filter(({ size }) => size <= MAX_SHALLOW_SEARCH_SIZE),
    );
    searchKernels("deep", searches);
  }

  #exceedsLimit(variables: readonly LdsVariable[]): boolean {
    return sumBy(variables, ({ size }) => size) > this.#ldsLimit;
  }

  hasLdsInCallees(): boolean {
    return (
      this.#variables.size > 0 &&
      this.#getPossibleUses().uses.functions.some(({ fn, variables }) => variables.length > 0 && !isKernel(fn))
    );
  }

  /**
   * `promotedBytes` is what the simulated codegen promoted. Without `visibility`, no evidence is trusted. The result is
   * cached, so that the evidence which the verdict of one link of a sweep collects does not change the next link.
   */
  getBounds(
    compiled: DefinedFunction,
    promotedBytes: number,
    visibility: LoweringVisibility | undefined,
  ): KernelBounds {
    // Codegen creates the kernel that runs the constructors again in each link, with another symbol.
    const key = `${this.#module.get(compiled.symbol) ? compiled.symbol : compiled.name} ${promotedBytes}`;
    return this.#kernelBounds.getOrInsertComputed(key, () => this.#computeBounds(compiled, promotedBytes, visibility));
  }

  #computeBounds(
    compiled: DefinedFunction,
    promotedBytes: number,
    visibility: LoweringVisibility | undefined,
  ): KernelBounds {
    const original = this.#module.get(compiled.symbol);
    const kernel = isDefinedFunction(original) ? original : undefined;
    const contents = this.#findContents(compiled.symbol, kernel, visibility);
    const { range, reasons } = this.#computeStaticBounds(contents, visibility);
    const reservedBytes = kernel ? getReservedLdsBytes(kernel) : 0;
    let [min, max] = [reservedBytes + range[0], reservedBytes + range[1]];

    // Codegen receives an unchanged kernel as it is, so its promotion is simulated as exactly as at -O0.
    const isUnchanged = kernel && visibility && min === max && !this.#openMp && this.survival.isUnchanged(kernel);
    if (
      isUnchanged &&
      (promotedBytes === 0 || this.survival.proveAllocas(kernel, this.#promotion.listAllocas(kernel)))
    ) {
      min = max += promotedBytes;
    } else {
      const maxPromoted = this.#promotion.computeMaxSize(kernel ?? compiled, max, this.#openMp !== undefined);
      if (maxPromoted > max)
        reasons.push(`LLVM may or may not move a private array of ${toText(compiled.name)} into LDS`);
      max = maxPromoted;
    }
    // Evidence for a dynamic variable is only sought if its alignment changes the size.
    const padding = contents.possible.filter(({ dynamic, alignment }) => dynamic && min % alignment !== 0);
    const certain = this.#openMp ? contents.certain : this.#findCertainVariables(kernel, padding, visibility);
    const unproven = padding.find((variable) => !certain.includes(variable));
    if (unproven) reasons.push(this.#describeUnproven(unproven));
    return { range: [alignForDynamicLds(min, certain), alignForDynamicLds(max, contents.possible)], reasons };
  }

  #findPossibleVariables(kernel: SymbolId): LdsVariable[] {
    if (this.#variables.size === 0) return [];
    return this.#getPossibleUses()
      .getVariables(kernel)
      .filter((variable) => !this.#isRemoved(variable));
  }

  #findContents(symbol: SymbolId, kernel: DefinedFunction | undefined, visibility?: LoweringVisibility): FrameContents {
    if (this.#openMp && kernel) return this.#openMp.findContents(kernel, visibility);
    const possible = this.#findPossibleVariables(symbol);
    return { possible, certain: this.#findCertainVariables(kernel, possible.filter(isStatic), visibility) };
  }

  #findCertainVariables(
    kernel: DefinedFunction | undefined,
    possible: readonly LdsVariable[],
    visibility: LoweringVisibility | undefined,
  ): LdsVariable[] {
    // Codegen appends the variables that lowering skips, but only those that the kernel itself still uses.
    const candidates = possible.filter((variable) => this.#loweredVariables.has(variable.symbol));
    const canProve = kernel && visibility && candidates.length > 0;
    return canProve ? this.#getCertainUses().findVariables(kernel, candidates, visibility) : [];
  }

  #computeStaticBounds(
    { possible, certain }: FrameContents,
    visibility: LoweringVisibility | undefined,
  ): { range: ByteRange; reasons: string[] } {
    if (possible.length === 0) return { range: [0, 0], reasons: [] };
    const moduleStruct = this.#getModuleStruct(visibility);
    const choices: LayoutChoices = {
      mayBeInModuleStruct: (variable) => !this.#variables.has(variable.symbol) || moduleStruct.mayBeMember(variable),
      getMinAlignment: visibility?.seesDeclarations ? this.#getDeclaredAlignment : ({ alignment }) => alignment,
      getMaxAlignment: (variable) => this.#maxAlignments.getOrInsertComputed(variable, this.#computeMaxAlignment),
    };
    const otherMembers = moduleStruct
      .findOtherMembers(possible.filter(choices.mayBeInModuleStruct))
      .filter((variable) => this.#openMp?.mayBelongToSeveralKernels(variable) ?? !this.#isRemoved(variable));
    const unproven = [...new Set(possible.filter(isStatic)).difference(new Set(certain))].sort(
      (left, right) => right.size - left.size,
    );
    const reasons = unproven.slice(0, MAX_DESCRIBED_VARIABLES).map((variable) => this.#describeUnproven(variable));
    const [otherMember] = otherMembers;
    if (otherMember)
      reasons.push(
        `the module struct may also contain ${formatGlobalName(otherMember)}, which the kernel does not use`,
      );
    if (otherMember || unproven.length > 0) {
      const maxSize = computeMaxSize([...possible.filter(isStatic), ...otherMembers], choices);
      return { range: [sumBy(certain, ({ size }) => size), maxSize], reasons };
    }
    const range = computeLayoutRange(possible.filter(isStatic), choices);
    if (range[0] < range[1]) reasons.push("the padding depends on how LLVM groups and aligns the variables");
    return { range, reasons };
  }

  #getModuleStruct(visibility: LoweringVisibility | undefined): ModuleStructMembers {
    const trusted = visibility?.seesAllKernels && !this.#openMp ? visibility : undefined;
    return this.#moduleStructs.getOrInsertComputed(trusted?.maxDepth, () => {
      const keepsVariable =
        trusted &&
        ((kernel: DefinedFunction, variable: LdsVariable): boolean =>
          this.#findCertainVariables(kernel, [variable], trusted).length > 0);
      return new ModuleStructMembers(this.#module, this.#getPossibleUses(), this.#options, keepsVariable);
    });
  }

  #describeUnproven(variable: LdsVariable): string {
    const name = formatGlobalName(variable);
    if (this.#openMp) return `openmp-opt may or may not keep ${name} in LDS`;
    return this.survival.isIntact(this.#getGlobal(variable))
      ? `LLVM may remove the code through which the kernel uses ${name}`
      : `LLVM may remove or split ${name}, or remove the code that uses it`;
  }

  #isRemoved(variable: LdsVariable): boolean {
    return this.#removals.getOrInsertComputed(variable, () =>
      this.survival.isCertainlyRemoved(this.#getGlobal(variable)),
    );
  }

  #getGlobal({ symbol }: LdsVariable): GlobalVariable {
    return this.#module.get(symbol) as GlobalVariable;
  }

  readonly #getDeclaredAlignment = (variable: LdsVariable): number =>
    this.#variables.has(variable.symbol)
      ? this.#getGlobal(variable).alignment || variable.typeAlignment
      : variable.alignment;

  readonly #computeMaxAlignment = (variable: LdsVariable): number => {
    const { size, alignment, symbol } = variable;
    if (!this.#variables.has(symbol) || this.#getGlobal(variable).initializer === undefined) return alignment;
    const vectorized = Math.max(alignment, Math.min(roundUpToPowerOfTwo(size), MAX_VECTORIZED_ALIGNMENT));
    if (size <= vectorized || !this.#getTypeFacts().hasWideVectors) return vectorized;
    const possibleUses = this.#getPossibleUses();
    const kernels = possibleUses
      .getKernels(variable)
      .map((index) => getElement(possibleUses.uses.functions, index).fn.symbol);
    return Math.max(vectorized, findMaxAccessAlignment(this.#module, kernels, size));
  };
}
