// LLVM 15 to 21 dropped most kinds of constant expression. LLVM 22 reads them as instructions before each use
// (BitcodeReader::materializeValue).
import { BodyEditor, END, type NewInstruction } from "../model/body-editor.ts";
import type { Body } from "../model/body.ts";
import { getConstantOperands } from "../model/constants.ts";
import { type ConstantId, type Instruction, isConstant, type Value } from "../model/ids.ts";
import { Op } from "../model/opcodes.ts";

// oxfmt-ignore
const KEPT_EXPRESSIONS: ReadonlySet<Op> = new Set([
  Op.Add, Op.Sub, Op.Xor, Op.Trunc, Op.PtrToInt, Op.PtrToAddr, Op.IntToPtr, Op.BitCast, Op.AddrSpaceCast,
  Op.GetElementPtr, Op.ExtractElement, Op.InsertElement, Op.ShuffleVector,
]);

export function isRemovedExpression(op: Op): boolean {
  return !KEPT_EXPRESSIONS.has(op);
}

export function expandRemovedExpressions(body: Body): Body {
  const cache = new Map<ConstantId, boolean>();
  const mustExpand = (value: Value): boolean =>
    isConstant(value) &&
    cache.getOrInsertComputed(value, () => {
      const constant = body.context.constants.get(value);
      return (
        (constant.kind === "expression" && isRemovedExpression(constant.op)) ||
        getConstantOperands(constant).some(mustExpand)
      );
    });
  if (!body.operands.some((value) => mustExpand(value as Value))) return body;
  return new ExpressionExpander(body, mustExpand).run();
}

class ExpressionExpander {
  private readonly body: Body;
  private readonly editor: BodyEditor;
  private readonly mustExpand: (value: Value) => boolean;
  private readonly names: Set<string | undefined>;
  private lastSuffix = 0;

  constructor(body: Body, mustExpand: (value: Value) => boolean) {
    this.body = body;
    this.editor = new BodyEditor(body);
    this.mustExpand = mustExpand;
    this.names = new Set(body.notes.values().map(({ name }) => name));
  }

  run(): Body {
    const { body, editor } = this;
    for (let id = body.entry, label = id; id < body.size; id++) {
      if (body.op(id) === Op.Label) label = id;
      if (body.op(id) === Op.Phi) this.expandIncoming(id, label);
      else body.getOperands(id).forEach((value, index) => editor.setOperand(id, index, this.expand(value, id)));
    }
    return editor.finish();
  }

  /** A phi operand is materialized in a new block on its incoming edge. */
  private expandIncoming(phi: Instruction, label: Instruction): void {
    const { editor } = this;
    for (let index = 0; index < editor.getOperandCount(phi); index += 2) {
      const value = editor.operand(phi, index);
      if (!this.mustExpand(value)) continue;
      const from = editor.operand(phi, index + 1) as Instruction;
      const edge = from < this.body.size ? this.splitEdge(from, label) : from;
      const expanded = this.expand(value, this.getTerminator(edge));
      for (let other = index; other < editor.getOperandCount(phi); other += 2) {
        if (editor.operand(phi, other + 1) === edge) editor.setOperand(phi, other, expanded);
      }
    }
  }

  private splitEdge(from: Instruction, to: Instruction): Instruction {
    const { editor } = this;
    const { types } = editor.context;
    const edge = editor.create({ op: Op.Label, type: types.label, notes: this.createNameAnnotation("phi.constexpr") });
    const replace = (user: Instruction, old: Instruction): void =>
      editor.getOperands(user).forEach((value, index) => value === old && editor.setOperand(user, index, edge));
    replace(this.getTerminator(from), to);
    for (let phi = editor.next(to); editor.op(phi) === Op.Phi; phi = editor.next(phi)) replace(phi, from);
    editor.moveBefore(to, edge);
    editor.insertBefore(to, { op: Op.Br, type: types.void, operands: [to] });
    return edge;
  }

  private getTerminator(label: Instruction): Instruction {
    const { editor } = this;
    let last = label;
    for (let id = editor.next(label); id !== END && editor.op(id) !== Op.Label; id = editor.next(id)) last = id;
    return last;
  }

  /** The readers' nesting limit bounds the recursion. `cache` materializes a shared subexpression once per operand. */
  private expand(value: Value, position: Instruction, cache?: Map<Value, Value>): Value {
    if (!isConstant(value) || !this.mustExpand(value)) return value;
    const known = cache ?? new Map<Value, Value>();
    return known.getOrInsertComputed(value, () => {
      const { constants, types } = this.editor.context;
      const constant = constants.get(value);
      const operands = getConstantOperands(constant).map((operand) => this.expand(operand, position, known));
      const insert = (instruction: NewInstruction, name: string): Value =>
        this.editor.insertBefore(position, { ...instruction, notes: this.createNameAnnotation(name) });
      if (constant.kind === "expression") return insert({ ...constant, operands }, "constexpr");
      const { type } = constant;
      const op = types.get(type).kind === "vector" ? Op.InsertElement : Op.InsertValue;
      return operands.reduce<Value>(
        (aggregate, part, index) =>
          insert({ op, type, operands: [aggregate, part, constants.i32(index)] }, "constexpr.ins"),
        constants.poison(type),
      );
    });
  }

  private createNameAnnotation(base: string): { name: string } | undefined {
    if (!this.body.context.preservesFullIr) return undefined;
    let name = base;
    while (this.names.has(name)) name = `${base}${++this.lastSuffix}`;
    this.names.add(name);
    return { name };
  }
}
