// The state of one `foldFunction` traversal, shared by the instruction visitors.
import {
  type Body,
  BodyEditor,
  type ConstantId,
  type DefinedFunction,
  getUseLists,
  type Instruction,
  isConstant,
  type Module,
  type NewInstruction,
  Op,
  type Value,
} from "@lto-sim/ir";
import { AvailableLoads } from "../analysis/available-loads.ts";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { foldExtraction } from "../analysis/constant-folding.ts";
import { getSingleElement, type Range } from "../analysis/constant-range.ts";
import { isNonNull, NOT_NULL } from "../analysis/dom-conditions.ts";
import { FeasibleEdges } from "../analysis/feasible-edges.ts";
import { LazyValueInfo } from "../analysis/lazy-value-info.ts";
import type { SimplifierTuning } from "../analysis/target-tuning.ts";
import { changeToUnreachable } from "../utils/basic-block-utils.ts";
import { ValueNumberTable } from "./value-numbering.ts";

/**
 * Each level includes the folds of the previous one. LLVM's pass order affects the result, so a pass must use its own
 * level.
 */
export const FoldLevel = {
  /** The folds that the inliner performs while cloning a body. */
  Cloning: 0,
  /** SCCP: adds ranges, dominating conditions, and branches on undefined values. */
  Sccp: 1,
  /** InstCombine: adds store-to-load forwarding over short distances. */
  InstCombine: 2,
  /** GVN: adds common subexpressions, and load forwarding across blocks. */
  Gvn: 3,
} as const;
export type FoldLevel = (typeof FoldLevel)[keyof typeof FoldLevel];

/** The known facts about a value. Overdefined if all fields are absent. */
export interface LatticeValue {
  readonly constant?: ConstantId;
  readonly range?: Range;
  /** The elements of a struct value. */
  readonly fields?: readonly LatticeValue[];
}

export interface CloningOptions {
  /**
   * Whether cloning folds comparisons that the predecessor's branch implies. Observable only if no other pass follows.
   */
  readonly foldsImpliedComparisons?: boolean;
}

export interface FoldOptions extends CloningOptions {
  readonly level: FoldLevel;
  readonly tuning: SimplifierTuning;
  /** Indexed by parameter. */
  readonly parameters?: readonly (LatticeValue | undefined)[];
  /** Returns the lattice value of a direct call to `callee`. */
  readonly getReturnValue?: (callee: DefinedFunction) => LatticeValue | undefined;
  /** Called for each executable direct call to a defined function. */
  readonly onCall?: (callee: DefinedFunction, operands: readonly LatticeValue[]) => void;
  readonly onReturn?: (result: LatticeValue) => void;
}

/** Backward scan limits for load forwarding: DefMaxInstsToScan, and MemoryDependenceAnalysis's BlockScanLimit. */
const ScanLimit = { InstCombine: 6, Gvn: 100 } as const;

export class FoldState {
  readonly module: Module;
  readonly fn: DefinedFunction;
  readonly options: FoldOptions;
  readonly level: FoldLevel;
  readonly cfg: ControlFlowGraph;
  readonly editor: BodyEditor;
  readonly edges: FeasibleEdges;
  readonly valueInfo: LazyValueInfo;
  readonly memory: AvailableLoads;
  readonly expressions: ValueNumberTable | undefined;
  /** The current block. */
  block = 0;
  changed = false;
  readonly #fields = new Map<Value, readonly LatticeValue[]>();

  constructor(module: Module, fn: DefinedFunction, body: Body, options: FoldOptions) {
    const { level, tuning } = options;
    const isGvn = level === FoldLevel.Gvn;
    this.module = module;
    this.fn = fn;
    this.options = options;
    this.level = level;
    this.cfg = getCfg(body);
    this.editor = new BodyEditor(body);
    this.edges = new FeasibleEdges(this.cfg);
    const precision = isGvn ? "scev" : level === FoldLevel.InstCombine ? "value-tracking" : "sccp";
    this.valueInfo = new LazyValueInfo(module, this.editor, this.cfg, this.edges, precision);
    this.memory = new AvailableLoads(module, this.editor, tuning, isGvn ? ScanLimit.Gvn : ScanLimit.InstCombine);
    this.expressions = isGvn ? new ValueNumberTable(this.editor, this.cfg) : undefined;
  }

  eraseInstruction(instruction: Instruction): void {
    this.editor.erase(instruction);
    this.changed = true;
  }

  replaceInstruction(instruction: Instruction, value: Value): void {
    this.editor.replaceAllUses(instruction, value);
    this.eraseInstruction(instruction);
  }

  /** Also drops the attachments of `instruction`, which may be invalid for the new opcode. */
  redefineInstruction(instruction: Instruction, definition: NewInstruction): void {
    const notes = this.editor.notes.get(instruction);
    this.editor.redefine(instruction, { ...definition, notes: notes && { ...notes, attachments: undefined } });
    this.changed = true;
  }

  setOperand(instruction: Instruction, index: number, value: Value): void {
    this.editor.setOperand(instruction, index, value);
    this.changed = true;
  }

  /** Replaces `instruction` and the rest of the current block by `unreachable`. */
  changeToUnreachable(instruction: Instruction): void {
    changeToUnreachable(this.editor, instruction, this.cfg.terminator(this.block));
    this.edges.restrictSuccessors(this.block, []);
    this.changed = true;
  }

  /** Returns a constant of the type of `value`, if `range` has a single element. */
  getSingleConstant(range: Range | undefined, value: Value): ConstantId | undefined {
    const element = getSingleElement(range);
    return element === undefined
      ? undefined
      : this.module.context.constants.integer(this.editor.getValueType(value), element);
  }

  /** Records interprocedural facts about `value`, which is a parameter or a call result. */
  setLatticeValue(value: Instruction, { constant, range, fields }: LatticeValue): void {
    this.valueInfo.setRange(value, range);
    if (fields) this.#fields.set(value, fields);
    if (constant !== undefined) this.replaceUses(value, constant);
  }

  /** Replaces the uses of the parameter or call `value` without erasing it. */
  replaceUses(value: Instruction, replacement: Value): void {
    if (!this.#isUsed(value)) return;
    this.editor.replaceAllUses(value, replacement);
    this.changed = true;
  }

  getExtractedLatticeValue(extraction: Instruction): LatticeValue | undefined {
    const { editor } = this;
    const fields =
      editor.getOperandCount(extraction) === 2 ? this.#fields.get(editor.operand(extraction, 0)) : undefined;
    return fields?.[editor.getIntegerValue(editor.operand(extraction, 1)) ?? -1];
  }

  getLatticeValue(value: Value): LatticeValue {
    const type = this.module.context.types.get(this.editor.getValueType(value));
    if (type.kind !== "struct") return this.#getScalarLatticeValue(value);
    const fields = type.elements.map((_, index) => this.#getFieldLatticeValue(value, index));
    const isInformative = fields.some(({ constant, range }) => constant !== undefined || range);
    return { constant: isConstant(value) ? value : undefined, fields: isInformative ? fields : undefined };
  }

  /** A linear scan is faster for the few parameters; the use table is faster for many calls. */
  #isUsed(value: Instruction): boolean {
    const { body } = this.cfg;
    return value < body.argumentCount ? body.operands.includes(value) : getUseLists(body).isUsed(value);
  }

  #getFieldLatticeValue(struct: Value, index: number): LatticeValue {
    const { editor } = this;
    let aggregate = struct;
    while (!isConstant(aggregate) && editor.op(aggregate) === Op.InsertValue) {
      if (editor.getIntegerValue(editor.operand(aggregate, 2)) === index)
        return editor.getOperandCount(aggregate) === 3 ? this.#getScalarLatticeValue(editor.operand(aggregate, 1)) : {};
      aggregate = editor.operand(aggregate, 0);
    }
    if (!isConstant(aggregate)) return this.#fields.get(aggregate)?.[index] ?? {};
    const member = foldExtraction(this.module, aggregate, [editor.context.constants.i32(index)]);
    return member === undefined ? {} : this.#getScalarLatticeValue(member);
  }

  #getScalarLatticeValue(value: Value): LatticeValue {
    const range = this.valueInfo.getRangeAt(value, this.block);
    if (!this.valueInfo.isInteger(value))
      return { constant: isConstant(value) ? value : undefined, range: isNonNull(range) ? NOT_NULL : undefined };
    return { constant: isConstant(value) ? value : this.getSingleConstant(range, value), range };
  }
}
