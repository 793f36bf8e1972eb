import {
  BodyEditor,
  type DefinedFunction,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
  type Value,
  withBody,
} from "@lto-sim/ir";
import { hasSideEffects } from "../analysis/memory-effects.ts";
import type { FunctionChangeTracker } from "./function-change-tracker.ts";

interface PendingEdits {
  readonly fn: DefinedFunction;
  /** Not yet applied to `editor`. */
  readonly erasures: Instruction[];
  editor?: BodyEditor;
}

/** Batches edits to many functions. Each function's edits refer to the body that it had before its first edit. */
export class ModuleEditor {
  readonly #module: Module;
  readonly #changeTracker: FunctionChangeTracker;
  readonly #rewritten = new Set<SymbolId>();
  readonly #open = new Map<SymbolId, PendingEdits>();

  constructor(module: Module, changeTracker: FunctionChangeTracker) {
    this.#module = module;
    this.#changeTracker = changeTracker;
  }

  getEditor(fn: DefinedFunction): BodyEditor {
    this.#rewritten.add(fn.symbol);
    return this.getRemovalEditor(fn);
  }

  /** For edits that only remove side effects or uses, and so enable no further folding. */
  getRemovalEditor(fn: DefinedFunction): BodyEditor {
    return this.#openEditor(this.#getPendingEdits(fn));
  }

  /** Like `getRemovalEditor(fn).erase(instruction)`, but without holding an editor for each function at once. */
  eraseSideEffect(fn: DefinedFunction, instruction: Instruction): void {
    this.#getPendingEdits(fn).erasures.push(instruction);
  }

  replaceInstruction(fn: DefinedFunction, instruction: Instruction, value: Value): void {
    this.getEditor(fn).replaceAllUses(instruction, value);
    this.getEditor(fn).erase(instruction);
  }

  /** Applies all pending edits, and returns whether there were any. */
  commitEdits({ keepsDeadOperands = false } = {}): boolean {
    const hasEdits = this.#open.size > 0;
    for (const edits of this.#open.values()) {
      const { fn } = edits;
      const editor = this.#openEditor(edits);
      this.#open.delete(fn.symbol);
      if (!keepsDeadOperands) this.#eraseOrphans(fn, editor);
      const body = editor.finish();
      if (!this.#rewritten.has(fn.symbol)) this.#changeTracker.recordRemovalOnly(fn.body(), body);
      this.#module.set(withBody(fn, body));
    }
    return hasEdits;
  }

  #getPendingEdits(fn: DefinedFunction): PendingEdits {
    return this.#open.getOrInsertComputed(fn.symbol, () => ({ fn, erasures: [] }));
  }

  #openEditor(edits: PendingEdits): BodyEditor {
    const editor = (edits.editor ??= new BodyEditor(edits.fn.body()));
    for (const instruction of edits.erasures.splice(0)) editor.erase(instruction);
    return editor;
  }

  /**
   * RecursivelyDeleteTriviallyDeadInstructions: erases instructions that lost their last use in this edit. Instructions
   * that were already dead are kept, since a dead load keeps its variable live until a later pass removes it.
   */
  #eraseOrphans(fn: DefinedFunction, editor: BodyEditor): void {
    const useCounts = new Int32Array(editor.size);
    const updateUseCounts = (user: Instruction, delta: number, onUnused?: (value: Instruction) => void): void => {
      for (let index = editor.getOperandCount(user) - 1; index >= 0; index--) {
        const operand = editor.operand(user, index);
        if (!isConstant(operand) && (useCounts[operand] = (useCounts[operand] as number) + delta) === 0)
          onUnused?.(operand);
      }
    };
    for (let user = 0 as Instruction; user < editor.size; user++) if (editor.isLinked(user)) updateUseCounts(user, 1);
    const deadValues: Instruction[] = [];
    const { operands } = fn.body();
    for (let slot = 0; slot < operands.length; slot++) {
      const value = operands[slot] as Instruction;
      if (value >= 0 && useCounts[value] === 0) deadValues.push(value);
    }
    for (let deadValue = deadValues.pop(); deadValue !== undefined; deadValue = deadValues.pop()) {
      if (
        editor.op(deadValue) <= Op.Label ||
        !editor.isLinked(deadValue) ||
        hasSideEffects(this.#module, editor, deadValue)
      )
        continue;
      editor.erase(deadValue);
      updateUseCounts(deadValue, -1, (value) => deadValues.push(value));
    }
  }
}
