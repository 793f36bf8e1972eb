// InlineFunction: clones callee bodies into a caller.
import {
  type Body,
  BodyEditor,
  type DebugRecord,
  type DefinedFunction,
  encodeAlignment,
  END,
  findAttribute,
  Flag,
  getElement,
  getReferences,
  getUseLists,
  type Instruction,
  type InstructionAnnotations,
  isConstant,
  isTerminator,
  mapAnnotations,
  type MetadataId,
  type Module,
  Op,
  packMemoryDetail,
  type Value,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { UNALIGNED } from "../analysis/memory-effects.ts";
import type { SimplifierTuning } from "../analysis/target-tuning.ts";
import { foldFunction } from "../scalar/fold-function.ts";
import { type CloningOptions, FoldLevel } from "../scalar/fold-state.ts";
import { mergeBlocks } from "../utils/cfg-simplification.ts";
import { removeDeadBlocks } from "../utils/local.ts";
import { createInlinedAtMapper, stripLoopLocations } from "./debug-locations.ts";
import { copyReachableBlocks } from "./reachable-blocks.ts";

/** Not copied to a clone: they are valid for one instance of the code only. */
const DROPPED_ATTACHMENTS = new Set(["alias.scope", "noalias", "DIAssignID"]);

/** For a smaller callee, copying the reachable blocks before folding costs more than it saves. */
const MIN_SLICED_INSTRUCTIONS = 500;

/** Folding at `FoldLevel.Cloning` never queries the target. */
const NO_TARGET: SimplifierTuning = {
  flatAddressSpace: 0,
  constantAddressSpaces: new Set(),
  addressSpacesOverlap: () => true,
  getIntrinsicRange: () => undefined,
};

/**
 * CloneAndPruneFunctionInto: returns the body of `callee` without the code that constant `operands` make unreachable.
 */
export function cloneAndPruneFunction(
  module: Module,
  callee: DefinedFunction,
  operands: readonly Value[],
  cloning: CloningOptions = {},
): Body {
  const parameters = operands.map((operand) => (isConstant(operand) ? { constant: operand } : undefined));
  const options = { level: FoldLevel.Cloning, tuning: NO_TARGET, parameters, ...cloning };
  const body = callee.body();
  const isLarge = body.size >= MIN_SLICED_INSTRUCTIONS && operands.some(isConstant);
  return mergeBlocks(
    foldFunction(module, callee, isLarge ? copyReachableBlocks(module, body, operands) : body, options),
  );
}

/** A call that inlining cloned into the caller. */
export interface CopiedCall {
  readonly call: Instruction;
  /** The corresponding instruction in the callee's body. */
  readonly original: Instruction;
}

/** Inlines any number of callees into one caller, in time linear in their total size. */
export class FunctionInliner {
  readonly editor: BodyEditor;
  blockCount: number;
  readonly #module: Module;
  /**
   * Terminator by original label. Splitting moves a terminator under a new label; `finishBody` uses this to update
   * phis.
   */
  readonly #terminators = new Map<Value, Instruction>();
  readonly #entry: Instruction;

  constructor(module: Module, caller: Body) {
    const cfg = getCfg(caller);
    this.#module = module;
    this.editor = new BodyEditor(caller);
    this.blockCount = cfg.blockCount;
    this.#entry = caller.entry;
    cfg.labels.forEach((label, block) => this.#terminators.set(label, cfg.terminator(block)));
  }

  getArguments(call: Instruction): Value[] {
    return this.editor.getOperands(call).slice(0, this.editor.getCallArgumentCount(call));
  }

  /** Replaces the instruction `call` by `body`, which `cloneAndPruneFunction` made from `callee`. */
  inlineCall(call: Instruction, callee: DefinedFunction, body: Body): CopiedCall[] {
    const { editor } = this;
    const mapValue = editor.insertCopyBefore(call, body, this.#copyByValueArguments(call, callee));
    const mapInstruction = (original: Instruction): Instruction => mapValue(original) as Instruction;
    this.#copyNotes(call, body, mapValue);
    const keptFlags = editor.flags(call) & Flag.Tail ? ~Flag.MustTail : ~(Flag.Tail | Flag.MustTail);
    const calls = getReferences(body).calls.map((original) => {
      editor.setFlags(mapInstruction(original), body.flags(original) & keptFlags);
      return { call: mapInstruction(original), original };
    });
    this.#insertClonedBlocks(call, body, mapInstruction);
    return calls;
  }

  finishBody(): Body {
    const { editor } = this;
    const { labels, phis } = findBlockEnds(editor, this.#entry);
    for (const phi of phis) {
      for (let index = 1; index < editor.getOperandCount(phi); index += 2) {
        editor.setOperand(phi, index, labels.get(this.#terminators.get(editor.operand(phi, index))) as Instruction);
      }
    }
    return removeDeadBlocks(editor.finish());
  }

  /** Returns the call's arguments, with each `byval` pointer replaced by a new alloca that holds a copy. */
  #copyByValueArguments(call: Instruction, callee: DefinedFunction): Value[] {
    const { editor } = this;
    const { constants, types } = editor.context;
    return this.getArguments(call)
      .slice(0, callee.body().argumentCount)
      .map((pointer, index) => {
        const byValue = findAttribute(callee.attributes.parameters[index], "byval");
        if (byValue?.kind !== "type") return pointer;
        const { type } = byValue;
        const copy = editor.insertBefore(editor.next(this.#entry), {
          op: Op.Alloca,
          type: editor.getValueType(pointer),
          operands: [constants.i32(1)],
          auxType: type,
          detail: packMemoryDetail(encodeAlignment(this.#module.layout.getPreferredAlignment(type))),
        });
        const detail = UNALIGNED;
        const value = editor.insertBefore(call, { op: Op.Load, type, operands: [pointer], detail });
        editor.insertBefore(call, { op: Op.Store, type: types.void, operands: [value, copy], detail });
        return copy;
      });
  }

  /** fixupLineNumbers. Drops value names, which would collide. */
  #copyNotes(call: Instruction, body: Body, mapValue: (value: Value) => Value): void {
    const { editor } = this;
    const site = editor.notes.get(call)?.location;
    const remapLocation = site === undefined ? undefined : createInlinedAtMapper(editor.context, site);
    const remapAnnotations = (
      annotations: InstructionAnnotations | undefined,
      op: Op,
    ): InstructionAnnotations | undefined => {
      const attachments = annotations?.attachments
        ?.filter(({ kind }) => !DROPPED_ATTACHMENTS.has(kind))
        .map((attachment) => (body.hasDebugInfo ? stripLoopLocations(editor.context, attachment) : attachment));
      if (!remapLocation) return attachments?.length ? { attachments } : undefined;
      const location =
        annotations?.location === undefined
          ? op === Op.Alloca
            ? undefined
            : site
          : remapLocation(annotations.location);
      const records = annotations?.records?.map((record) => relocateRecord(record, remapLocation));
      return mapAnnotations({ attachments, location, records }, mapValue);
    };
    const copyAnnotations = (original: Instruction): void => {
      const op = body.op(original);
      const annotations = op <= Op.Label ? undefined : remapAnnotations(body.notes.get(original), op);
      if (annotations) editor.notes.set(mapValue(original) as Instruction, annotations);
    };
    if (!remapLocation) for (const original of body.notes.keys()) copyAnnotations(original);
    else for (let original = body.entry; original < body.size; original++) copyAnnotations(original);
  }

  /** Merges the callee's entry block into the call's block, and a single returning block with the code after `call`. */
  #insertClonedBlocks(call: Instruction, body: Body, mapValue: (original: Instruction) => Instruction): void {
    const { editor } = this;
    const { constants, types } = editor.context;
    const cfg = getCfg(body);
    const blocks = cfg.labels.map((_, block) => block);
    const returning = blocks.filter((block) => body.op(cfg.terminator(block)) === Op.Ret);
    const last = returning.length === 1 ? getElement(returning, 0) : undefined;
    for (const block of blocks) this.#terminators.set(mapValue(cfg.label(block)), mapValue(cfg.terminator(block)));
    if (last !== undefined && last !== cfg.blockCount - 1) {
      for (let id = cfg.label(last); id <= cfg.terminator(last); id++) editor.moveBefore(call, mapValue(id));
    }
    for (const alloca of body.findByOpcode(Op.Alloca)) {
      const isStatic = alloca < cfg.terminator(0) && isConstant(body.operand(alloca, 0));
      if (isStatic && getUseLists(body).isUsed(alloca)) editor.moveBefore(editor.next(this.#entry), mapValue(alloca));
      else if (isStatic) editor.erase(mapValue(alloca));
    }
    editor.erase(mapValue(body.entry));
    this.blockCount += blocks.length - (last === undefined ? 0 : 1);

    const type = editor.type(call);
    const returns = returning.map((block) => mapValue(cfg.terminator(block)));
    const results = type === types.void ? [] : returns.map((exit) => editor.operand(exit, 0));
    let result: Value = results[0] ?? constants.poison(type);
    if (last !== undefined) editor.erase(getElement(returns, 0));
    else {
      const continuation = editor.insertBefore(call, { op: Op.Label, type: types.label });
      for (const exit of returns) editor.redefine(exit, { op: Op.Br, type: types.void, operands: [continuation] });
      if (results.some((other) => other !== result)) {
        const operands = returning.flatMap((block, index) => [getElement(results, index), mapValue(cfg.label(block))]);
        result = editor.insertBefore(call, { op: Op.Phi, type, operands });
      }
    }
    editor.replaceAllUses(call, result);
    editor.erase(call);
  }
}

/** Returns the block label of each terminator, and all phis. */
function findBlockEnds(editor: BodyEditor, entry: Instruction) {
  const found = { labels: new Map<Instruction | undefined, Instruction>(), phis: [] as Instruction[] };
  for (let id = entry, label = id; id !== END; id = editor.next(id)) {
    const op = editor.op(id);
    if (op === Op.Label) label = id;
    else if (op === Op.Phi) found.phis.push(id);
    else if (isTerminator(op)) found.labels.set(id, label);
  }
  return found;
}

/** The last operand of a debug record is its location. */
function relocateRecord(
  { kind, operands }: DebugRecord,
  remapLocation: (location: MetadataId) => MetadataId,
): DebugRecord {
  const last = getElement(operands, operands.length - 1);
  return {
    kind,
    operands: last.kind === "node" ? operands.with(-1, { kind: "node", node: remapLocation(last.node) }) : operands,
  };
}
