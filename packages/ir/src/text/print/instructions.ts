import type { Body } from "../../model/body.ts";
import { type ConstantId, type Instruction, isConstant, type TypeId, type Value } from "../../model/ids.ts";
import * as opcodes from "../../model/opcodes.ts";
import { Flag, FloatPredicate, IntegerPredicate, isBinary, isCall, isCast, Op, OP_NAMES } from "../../model/opcodes.ts";
import { getElement } from "../../support/errors.ts";
import { splitFlags, TAIL_KINDS } from "../keywords.ts";
import { printCallingConvention } from "./attributes.ts";
import { printFlags } from "./constants.ts";
import { quoteString } from "./names.ts";
import { computeLocalNames, type Printer } from "./printer.ts";
import { printAddressSpace } from "./types.ts";

const PREDICATES = new Map<number, string>(
  [...Object.entries(FloatPredicate), ...Object.entries(IntegerPredicate)].map(([name, number]) => [number, name]),
);
const CONTINUATION = "\n          ";

/** Caches the leading keywords of an instruction by opcode and flags. Few combinations occur. */
const HEADS = new Map<number, string>();

function printOpcodeAndFlags(op: Op, flags: number): string {
  return HEADS.getOrInsertComputed(op | (flags << 8), () => {
    const tail = isCall(op) ? splitFlags(flags, TAIL_KINDS).names : [];
    return [...tail, `${OP_NAMES[op]}${printFlags(op, flags)}`].join(" ");
  });
}

/** Prints the instructions of one body, without their names and attachments. */
export class InstructionPrinter {
  readonly names: readonly string[];
  readonly #printer: Printer;
  readonly #body: Body;
  readonly #isVariadic: boolean;

  constructor(printer: Printer, body: Body, isVariadic: boolean) {
    this.#printer = printer;
    this.#body = body;
    this.#isVariadic = isVariadic;
    this.names = computeLocalNames(body);
  }

  readonly printValue = (value: Value): string =>
    isConstant(value) ? this.#printer.constants.print(value) : (this.names[value] as string);

  readonly printTypedValue = (value: Value): string =>
    `${this.#printType(this.#body.getValueType(value))} ${this.printValue(value)}`;

  print(instruction: Instruction): string {
    const body = this.#body;
    const op = body.op(instruction);
    const operands = body.getOperands(instruction);
    if (isCall(op)) return this.#printCall(instruction, operands);
    if (op === Op.Unreachable) return "unreachable";
    const isAtomicAccess = (op === Op.Load || op === Op.Store) && opcodes.getOrdering(body.detail(instruction)) !== 0;
    const flags = body.flags(instruction);
    const head = isAtomicAccess ? `${OP_NAMES[op]} atomic${printFlags(op, flags)}` : printOpcodeAndFlags(op, flags);
    return `${head} ${this.#printOperands(instruction, op, operands)}`;
  }

  #printType(type: TypeId): string {
    return this.#printer.types.print(type);
  }

  #printList(operands: readonly Value[]): string {
    let text = "";
    for (const operand of operands)
      text += text === "" ? this.printTypedValue(operand) : `, ${this.printTypedValue(operand)}`;
    return text;
  }

  #printPair(operands: readonly Value[]): string {
    return `${this.printTypedValue(operands[0] as Value)}, ${this.printValue(operands[1] as Value)}`;
  }

  #printOperands(instruction: Instruction, op: Op, operands: readonly Value[]): string {
    const body = this.#body;
    const type = this.#printType(body.type(instruction));
    if (isBinary(op)) return this.#printPair(operands);
    if (isCast(op)) return `${this.#printList(operands)} to ${type}`;
    switch (op) {
      case Op.Ret:
        return this.#printList(operands) || "void";
      case Op.ICmp:
      case Op.FCmp:
        return `${PREDICATES.get(body.detail(instruction))} ${this.#printPair(operands)}`;
      case Op.GetElementPtr:
        return `${this.#printType(body.getAuxType(instruction))}, ${this.#printList(operands)}`;
      case Op.Phi:
        return `${type} ${mapPairs(operands, (value, label) => `[ ${this.printValue(value)}, ${this.printValue(label)} ]`).join(", ")}`;
      case Op.Switch: {
        const [first, ...cases] = mapPairs(operands, (value, label) => this.#printList([value, label]));
        return `${first} [${cases.map((each) => `\n    ${each}`).join("")}\n  ]`;
      }
      case Op.IndirectBr:
        return `${this.printTypedValue(getElement(operands, 0))}, [${this.#printList(operands.slice(1))}]`;
      case Op.ExtractValue:
      case Op.InsertValue: {
        const firstIndex = op === Op.ExtractValue ? 1 : 2;
        return `${this.#printList(operands.slice(0, firstIndex))}, ${operands.slice(firstIndex).map(this.printValue).join(", ")}`;
      }
      case Op.ShuffleVector:
        return `${this.#printList(operands.slice(0, 2))}, ${this.#printer.constants.printMask(getElement(operands, 2) as ConstantId)}`;
      case Op.Va_Arg:
        return `${this.#printList(operands)}, ${type}`;
      case Op.Alloca:
        return this.#printAlloca(instruction, getElement(operands, 0));
      case Op.Load:
        return `${type}, ${this.#printMemoryAccess(instruction, operands)}`;
      case Op.AtomicRmw:
        return `${opcodes.ATOMIC_OPERATIONS[opcodes.getAtomicOperation(body.detail(instruction))]} ${this.#printMemoryAccess(instruction, operands)}`;
      case Op.Store:
      case Op.CmpXchg:
        return this.#printMemoryAccess(instruction, operands);
      case Op.Fence:
        return this.#printOrdering(body.detail(instruction)).trimStart();
      case Op.LandingPad:
        return type + this.#printClauses(instruction, operands);
      case Op.CatchSwitch:
      case Op.CatchPad:
      case Op.CleanupPad:
      case Op.CatchRet:
      case Op.CleanupRet:
        return this.#printFunclet(instruction, op, operands);
      default:
        return this.#printList(operands);
    }
  }

  #printAlloca(instruction: Instruction, count: Value): string {
    const body = this.#body;
    const { types, constants } = body.context;
    const stated = count === constants.i32(1) ? "" : `, ${this.printTypedValue(count)}`;
    const addressSpace = printAddressSpace(types.getAddressSpace(body.type(instruction)) ?? 0);
    const alignment = opcodes.getAlignment(body.detail(instruction));
    return `${this.#printType(body.getAuxType(instruction))}${stated}, align ${alignment}${addressSpace && `,${addressSpace}`}`;
  }

  #printOrdering(detail: number): string {
    const ordering = opcodes.getOrdering(detail);
    if (ordering === 0) return "";
    const scope = getElement(this.#body.context.syncScopes.names, opcodes.getSyncScope(detail));
    const failure = opcodes.ORDERINGS[opcodes.getFailureOrdering(detail)];
    return `${scope && ` syncscope(${quoteString(scope)})`} ${opcodes.ORDERINGS[ordering]}${failure && ` ${failure}`}`;
  }

  #printMemoryAccess(instruction: Instruction, operands: readonly Value[]): string {
    const detail = this.#body.detail(instruction);
    return `${this.#printList(operands)}${this.#printOrdering(detail)}, align ${opcodes.getAlignment(detail)}`;
  }

  #printClauses(instruction: Instruction, operands: readonly Value[]): string {
    const body = this.#body;
    const clauses = operands.map((clause) => {
      const isFilter = body.context.types.get(body.getValueType(clause)).kind === "array";
      return `${CONTINUATION}${isFilter ? "filter" : "catch"} ${this.printTypedValue(clause)}`;
    });
    return (body.flags(instruction) & Flag.Cleanup ? `${CONTINUATION}cleanup` : "") + clauses.join("");
  }

  #printFunclet(instruction: Instruction, op: Op, operands: readonly Value[]): string {
    const pad = this.printValue(getElement(operands, 0));
    const rest = operands.slice(1);
    if (op === Op.CatchRet) return `from ${pad} to ${this.#printList(rest)}`;
    if (op === Op.CleanupRet) return `from ${pad} unwind ${this.#printList(rest) || "to caller"}`;
    const target = this.#printList(rest.splice(0, this.#body.flags(instruction) & Flag.Unwinds ? 1 : 0));
    return `within ${pad} [${this.#printList(rest)}]${op === Op.CatchSwitch ? ` unwind ${target || "to caller"}` : ""}`;
  }

  #printCall(instruction: Instruction, operands: readonly Value[]): string {
    const body = this.#body;
    const { attributes: printer, module, context } = this.#printer;
    const { attributes, callingConvention, bundles, labelCount } = body.getCallSite(instruction);
    const op = body.op(instruction);
    const flags = body.flags(instruction);
    const callee = body.callee(instruction);
    const argumentCount = body.getCallArgumentCount(instruction);
    let list = "";
    for (let index = 0; index < argumentCount; index++) {
      const value = operands[index] as Value;
      list += `${list && ", "}${this.#printType(body.getValueType(value))}${printer.printInline(attributes.parameters[index])} ${this.printValue(value)}`;
    }
    if (flags & Flag.MustTail && this.#isVariadic) list += `${list && ", "}...`;
    const addressSpace = context.types.getAddressSpace(body.getValueType(callee)) ?? 0;
    const statesAddressSpace = addressSpace !== 0 || module.layout.programAddressSpace !== 0;
    const signature = body.getAuxType(instruction);

    let text = printOpcodeAndFlags(op, flags);
    if (callingConvention !== 0) text += ` ${printCallingConvention(callingConvention)}`;
    text += printer.printInline(attributes.result);
    if (statesAddressSpace) text += ` addrspace(${addressSpace})`;
    text += ` ${this.#printType(context.types.signature(signature).variadic ? signature : body.type(instruction))}`;
    text += ` ${this.printValue(callee)}(${list})${printer.printGroupReference(attributes.function)}`;
    if (bundles.length + labelCount === 0) return text;
    let next = argumentCount;
    const printedBundles = bundles.map(
      ({ tag, operandCount }) =>
        `${quoteString(tag)}(${this.#printList(operands.slice(next, (next += operandCount)))})`,
    );
    if (bundles.length > 0) text += ` [ ${printedBundles.join(", ")} ]`;
    if (labelCount === 0) return text;
    const others = this.#printList(operands.slice(next + 1, -1));
    return `${text}${CONTINUATION}to ${this.printTypedValue(getElement(operands, next))} ${op === Op.Invoke ? `unwind ${others}` : `[${others}]`}`;
  }
}

function mapPairs(operands: readonly Value[], print: (first: Value, second: Value) => string): string[] {
  const pairs: string[] = [];
  for (let index = 0; index < operands.length; index += 2)
    pairs.push(print(operands[index] as Value, operands[index + 1] as Value));
  return pairs;
}
