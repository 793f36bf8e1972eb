import {
  AddressSpace,
  type Body,
  BodyEditor,
  type ConstantId,
  createLazy,
  type DefinedFunction,
  encodeAlignment,
  getUseLists,
  type GlobalVariable,
  type Instruction,
  isKernel,
  type Module,
  type NewInstruction,
  Op,
  packMemoryDetail,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import type { LdsStruct } from "../analysis/layout.ts";
import type { LdsOptions } from "../analysis/options.ts";
import type { Frame, LoweringPlan } from "../analysis/plan.ts";
import type { LdsVariable } from "../analysis/variables.ts";
import { AccessRefiner, createScopeDomains, type FieldUse, type ScopeDomain } from "./access-refiner.ts";
import { type ExpandableConstants, expandConstants, getInsertedSites } from "./expand-constants.ts";
import { getFieldAddress, getTableEntryType, IN_BOUNDS, type LoweredGlobals } from "./globals.ts";
import { InsertOnlyBodyEditor, type Use } from "./insert-only-body-editor.ts";
import { declareExplicitUse, declareKernelId } from "./intrinsics.ts";
import type { Site } from "./sites.ts";

interface VariableUse extends Use {
  readonly variable: SymbolId;
}

/** The uses of one struct, and the domains in which LLVM gives them alias scopes. */
type Refinement = readonly [uses: readonly FieldUse[], domains: () => readonly ScopeDomain[]];

function findVariableUses(
  editor: InsertOnlyBodyEditor,
  sites: readonly Site[],
  addresses: ReadonlyMap<ConstantId, SymbolId>,
): VariableUse[] {
  const uses: VariableUse[] = [];
  const recordUse = ({ user, index, constant }: Site): void => {
    const variable = addresses.get(constant);
    if (variable !== undefined) uses.push({ user, index, variable });
  };
  sites.forEach(recordUse);
  for (const user of editor.listInserted()) getInsertedSites(editor, user).forEach(recordUse);
  return uses;
}

/** Replaces each function's variable uses with the addresses in `plan`. */
export class FunctionRewriter {
  readonly #module: Module;
  readonly #plan: LoweringPlan;
  readonly #globals: LoweredGlobals;
  readonly #expandable: ExpandableConstants;
  readonly #options: LdsOptions;
  readonly #columns: ReadonlyMap<SymbolId, number>;
  /** The 1-based index of each kernel among those that allocate the module struct. */
  readonly #moduleDomainIndices: ReadonlyMap<Frame, number>;
  readonly #domains = new Map<LdsStruct, readonly ScopeDomain[]>();
  readonly #getExplicitUseBuilder: () => (address: Value) => NewInstruction;
  readonly #getKernelIdCall: () => NewInstruction;

  constructor(
    module: Module,
    plan: LoweringPlan,
    globals: LoweredGlobals,
    expandable: ExpandableConstants,
    options: LdsOptions,
  ) {
    this.#module = module;
    this.#plan = plan;
    this.#globals = globals;
    this.#expandable = expandable;
    this.#options = options;
    this.#columns = new Map(plan.tableVariables.map(({ symbol }, column) => [symbol, column]));
    const allocating = [...plan.frames.values()].filter(({ moduleStruct }) => moduleStruct);
    this.#moduleDomainIndices = new Map(allocating.map((frame, index) => [frame, index + 1]));
    this.#getExplicitUseBuilder = createLazy(() => declareExplicitUse(module));
    this.#getKernelIdCall = createLazy(() => declareKernelId(module));
    // LLVM declares this intrinsic first, regardless of function order.
    if (plan.access.size > 0) this.#getExplicitUseBuilder();
  }

  rewriteFunction(
    fn: DefinedFunction,
    variables: readonly LdsVariable[],
    sites: readonly Site[],
  ): { body: Body; brokenPhi: boolean } {
    const { constants, types } = this.#module.context;
    const editor = new InsertOnlyBodyEditor(fn.body());
    expandConstants(editor, sites, this.#expandable, this.#options.ldsSharesExpandedConstants);
    const pointer = types.pointer(AddressSpace.Local);
    const addresses = new Map(variables.map(({ symbol }) => [constants.global(symbol, pointer), symbol]));
    const uses = findVariableUses(editor, sites, addresses);
    const frame = this.#plan.frames.get(fn.symbol);
    const refinements = frame
      ? this.#rewriteKernel(editor, uses, frame)
      : isKernel(fn)
        ? []
        : this.#rewriteCallee(editor, uses);
    const { body, positions } = editor.finish();
    const refined = this.#module.preservesFullIr ? this.#refineAccesses(body, positions, refinements) : body;
    return { body: refined, brokenPhi: editor.brokenPhi };
  }

  #refineAccesses(body: Body, positions: Int32Array, refinements: readonly Refinement[]): Body {
    const resolved = refinements.map(([uses, domains]) => ({ uses, domains: domains() }));
    if (resolved.every(({ uses }) => uses.length === 0)) return body;
    const editor = new BodyEditor(body);
    const refiner = new AccessRefiner(this.#module, editor, getUseLists(body), this.#options);
    for (const { uses, domains } of resolved) {
      refiner.refineUses(
        uses.map((use) => ({ ...use, user: positions[use.user] as Instruction })),
        domains,
      );
    }
    return editor.finish();
  }

  #rewriteKernel(editor: InsertOnlyBodyEditor, uses: readonly VariableUse[], frame: Frame): Refinement[] {
    const { moduleStruct, kernelStruct } = frame;
    const inModuleStruct = this.#replaceWithFields(editor, uses, moduleStruct);
    const inKernelStruct = this.#replaceWithFields(editor, uses, kernelStruct);
    const moduleMark = this.#markStruct(editor, moduleStruct);
    const kernelMark = this.#markStruct(editor, frame.reachesVariables ? kernelStruct : undefined);
    const dynamicStart = this.#globals.dynamicStarts.get(frame);
    if (dynamicStart) this.#markUsedByKernel(editor, dynamicStart);

    const domainIndex = this.#moduleDomainIndices.get(frame) ?? 0;
    return [
      [inModuleStruct, () => this.#getScopeDomains(moduleStruct).slice(domainIndex)],
      [moduleMark, () => this.#getScopeDomains(moduleStruct).slice(domainIndex + 1)],
      [[...kernelMark, ...inKernelStruct], () => this.#getScopeDomains(kernelStruct)],
    ];
  }

  #rewriteCallee(editor: InsertOnlyBodyEditor, uses: readonly VariableUse[]): Refinement[] {
    const { access, frames, moduleStruct } = this.#plan;
    const inModuleStruct = this.#replaceWithFields(editor, uses, moduleStruct);
    const byKernelStruct = Map.groupBy(uses, ({ variable }) => {
      const variableAccess = access.get(variable);
      return variableAccess?.strategy === "kernel" ? frames.get(variableAccess.kernel)?.kernelStruct : undefined;
    });
    const inKernelStructs = Array.from(byKernelStruct, ([struct, own]) => this.#replaceWithFields(editor, own, struct));
    this.#replaceWithTableLookups(editor, uses);
    return [
      [inModuleStruct, () => this.#getScopeDomains(moduleStruct)],
      ...inKernelStructs.map((fieldUses): Refinement => [fieldUses, () => []]),
    ];
  }

  /** replaceLDSVariablesWithStruct */
  #replaceWithFields(
    editor: InsertOnlyBodyEditor,
    uses: readonly VariableUse[],
    struct: LdsStruct | undefined,
  ): FieldUse[] {
    const global = struct && this.#globals.structs.get(struct);
    if (!global) return [];
    const addresses = new Map<SymbolId, ConstantId>();
    const fieldUses: FieldUse[] = [];
    for (const { user, index, variable } of uses) {
      const field = struct.fields.get(variable);
      if (!field) continue;
      editor.setOperand(
        user,
        index,
        addresses.getOrInsertComputed(variable, () => getFieldAddress(this.#module, global, field)),
      );
      fieldUses.push({ user, index, struct, field });
    }
    return fieldUses;
  }

  /** The explicit use references the struct, whose address LLVM treats as that of its first field. */
  #markStruct(editor: InsertOnlyBodyEditor, struct: LdsStruct | undefined): FieldUse[] {
    const global = struct && this.#globals.structs.get(struct);
    if (!global) return [];
    const [field] = struct.fields.values();
    return field ? [{ user: this.#markUsedByKernel(editor, global), index: 0, struct, field }] : [];
  }

  #markUsedByKernel(editor: InsertOnlyBodyEditor, global: GlobalVariable): Instruction {
    return editor.insertBefore(
      editor.getFirstInsertionPoint(editor.entry),
      this.#getExplicitUseBuilder()(this.#module.getAddress(global)),
    );
  }

  /** replaceUseWithTableLookup, column by column and then for dynamic variables. */
  #replaceWithTableLookups(editor: InsertOnlyBodyEditor, uses: readonly VariableUse[]): void {
    const { constants, types } = editor.context;
    const { table, dynamicTable } = this.#globals;
    const lookups = uses.flatMap((use) => {
      const column = this.#columns.get(use.variable);
      if (table && column !== undefined) return [{ use, table, order: column, indices: [constants.i32(column)] }];
      const isDynamic = dynamicTable && this.#plan.access.get(use.variable)?.strategy === "dynamic";
      return isDynamic ? [{ use, table: dynamicTable, order: this.#columns.size, indices: [] }] : [];
    });
    if (lookups.length === 0) return;
    const kernelId = editor.buildInstruction(
      editor.getFirstInsertionPoint(editor.entry, Op.Alloca),
      this.#getKernelIdCall(),
    );
    const compareProgramOrder = (left: Use, right: Use): number =>
      left.user === right.user ? left.index - right.index : editor.comesBefore(left.user, right.user) ? -1 : 1;
    lookups.sort((left, right) => left.order - right.order || compareProgramOrder(left.use, right.use));
    for (const { use, table: source, indices } of lookups) {
      let position = editor.getInsertionPoint(use);
      editor.checkDuplicatePhiEdge(use);
      if (!editor.comesBefore(kernelId, position)) {
        // For a phi input from the entry block, LLVM emits the table load before the kernel id is defined.
        editor.brokenPhi = true;
        position = editor.next(kernelId);
      }
      const entry = editor.buildInstruction(position, {
        op: Op.GetElementPtr,
        type: types.pointer(AddressSpace.Constant),
        flags: IN_BOUNDS,
        auxType: source.valueType,
        operands: [this.#module.getAddress(source), constants.i32(0), kernelId, ...indices],
      });
      const detail = packMemoryDetail(encodeAlignment(4));
      const entryType = getTableEntryType(this.#module, this.#options);
      const offset = editor.buildInstruction(position, { op: Op.Load, type: entryType, detail, operands: [entry] });
      const type = types.pointer(AddressSpace.Local);
      editor.setOperand(
        use.user,
        use.index,
        entryType === type ? offset : editor.buildInstruction(position, { op: Op.IntToPtr, type, operands: [offset] }),
      );
    }
  }

  #getScopeDomains(struct: LdsStruct | undefined): readonly ScopeDomain[] {
    if (!struct) return [];
    const count = struct === this.#plan.moduleStruct ? this.#moduleDomainIndices.size + 1 : 1;
    return this.#domains.getOrInsertComputed(struct, () =>
      createScopeDomains(this.#module.context.metadata, struct, count),
    );
  }
}
