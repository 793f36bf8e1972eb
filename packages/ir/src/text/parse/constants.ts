import { Buffer } from "node:buffer";
import type { ConstantExpression, ConstantTable, InlineAsm } from "../../model/constants.ts";
import type { Context } from "../../model/context.ts";
import type { DataLayout } from "../../model/data-layout.ts";
import type { ConstantId, TypeId } from "../../model/ids.ts";
import { FloatPredicate, IntegerPredicate, isBinary, isCast, Op, OP_NAMES } from "../../model/opcodes.ts";
import { getWithNewType } from "../../model/result-types.ts";
import type { TypeTable } from "../../model/types.ts";
import { isRemovedExpression } from "../../upgrade/expressions.ts";
import { isValidOperation } from "../../verify/operations.ts";
import { isValueType } from "../../verify/types.ts";
import { parseFloatLiteral } from "../floats.ts";
import { ASM_OPTIONS, FLAG_WORDS, type FlagWords, TAIL_KINDS } from "../keywords.ts";
import { parseBounds, parseKeywordValue } from "./attributes.ts";
import { foldExpression, getCanonicalAggregate, getCanonicalData } from "./folding.ts";
import { type Lexer, Token } from "./lexer.ts";
import { getTokenKey, isGlobalName } from "./outline.ts";
import type { GlobalNames } from "./symbols.ts";
import type { TypeParser } from "./types.ts";
import { createWordTable, WordTable } from "./word-table.ts";

export const OPCODES = createWordTable(
  new Map(OP_NAMES.map((name, op) => [name, op as Op] as const).filter(([, op]) => op > Op.Label)),
);
/** Fast opcode-independent filter: most words in flag position are types. */
const IS_FLAG = new WordTable((word) => [TAIL_KINDS, ...FLAG_WORDS].some((words) => words.has(word)));
const INTEGER_PREDICATES = new Map(Object.entries(IntegerPredicate));
const FLOAT_PREDICATES = new Map(Object.entries(FloatPredicate));
// oxfmt-ignore
const OTHER_EXPRESSIONS: readonly Op[] = [
  Op.GetElementPtr, Op.ICmp, Op.FCmp, Op.ExtractElement, Op.InsertElement, Op.ShuffleVector,
];

export function parseFlags(lexer: Lexer, words: FlagWords): number {
  let flags = 0;
  if (!IS_FLAG.get(lexer)) return flags;
  for (let bits = words.get(lexer.word); bits !== undefined; bits = words.get(lexer.word)) {
    flags |= bits;
    lexer.advance();
  }
  return flags;
}

export function parsePredicate(lexer: Lexer, op: Op): number {
  if (op === Op.ICmp) return parseKeywordValue(lexer, INTEGER_PREDICATES, "a predicate such as 'eq'");
  return op === Op.FCmp ? parseKeywordValue(lexer, FLOAT_PREDICATES, "a predicate such as 'oeq'") : 0;
}

export class ConstantParser {
  readonly #lexer: Lexer;
  readonly #context: Context;
  readonly #types: TypeTable;
  readonly #constants: ConstantTable;
  readonly #layout: DataLayout;
  readonly #typeParser: TypeParser;
  readonly #names: GlobalNames;
  /** Caches indexed by type and keyed by source text, since conversion is slow. */
  readonly #floats: Map<string, ConstantId>[] = [];
  readonly #constantsByText: Map<string, ConstantId>[] = [];
  #removedExpression: number | undefined;

  constructor(lexer: Lexer, context: Context, layout: DataLayout, typeParser: TypeParser, names: GlobalNames) {
    this.#lexer = lexer;
    this.#context = context;
    this.#types = context.types;
    this.#constants = context.constants;
    this.#layout = layout;
    this.#typeParser = typeParser;
    this.#names = names;
  }

  parseTyped(): ConstantId {
    return this.parse(this.#typeParser.parse());
  }

  /** Parses a constant operand of an instruction. */
  parseOperand(type: TypeId): ConstantId {
    const { kind, word } = this.#lexer;
    if (kind === Token.Less) return this.#parseCached(type, kind, Token.Greater);
    const isCommon = word === "splat" || word === "getelementptr" || word === "addrspacecast";
    return isCommon ? this.#parseCached(type, Token.OpenParenthesis, Token.CloseParenthesis) : this.parse(type);
  }

  #parseCached(type: TypeId, open: number, close: number): ConstantId {
    const constant = this.#lexer.readCached((this.#constantsByText[type] ??= new Map()), open, close, () =>
      this.parse(type),
    );
    // Do not cache a removed expression: it must be detected in each function that uses it.
    if (this.#removedExpression !== undefined) this.#constantsByText[type]?.clear();
    return constant;
  }

  parse(type: TypeId): ConstantId {
    const lexer = this.#lexer;
    if (lexer.kind === Token.Integer) return this.#parseInteger(type);
    if (lexer.kind === Token.Float) return this.#parseFloat(type);
    if (isGlobalName(lexer.kind) && this.#types.get(type).kind === "pointer") return this.#names.parseAddress(type);
    if (!isValueType(this.#types, type)) this.#failTypeMismatch(type);
    const { start } = lexer;
    lexer.enter();
    const constant = lexer.kind === Token.Word ? this.#parseKeyword(type) : this.#parseAggregate(type);
    lexer.leave();
    if (constant !== undefined && this.#constants.get(constant).type === type) return constant;
    lexer.seek(start);
    return this.#failTypeMismatch(type);
  }

  /**
   * Returns and clears the source offset of the first expression since the last call that LLVM 22 no longer supports.
   */
  takeRemovedExpression(): number | undefined {
    const position = this.#removedExpression;
    this.#removedExpression = undefined;
    return position;
  }

  /** Called after `asm`. `functionType` is the type of the call. */
  readInlineAsm(functionType: TypeId): InlineAsm {
    const lexer = this.#lexer;
    const flags = ASM_OPTIONS.reduce((bits, option, index) => bits | (Number(lexer.acceptWord(option)) << index), 0);
    const text = lexer.parseString();
    lexer.expect(Token.Comma);
    const constraints = lexer.parseString();
    return { kind: "asm", type: this.#types.pointer(), functionType, text, constraints, flags };
  }

  #failTypeMismatch(type: TypeId): never {
    return this.#lexer.failExpected(`a value of the type ${this.#typeParser.formatType(type)}`);
  }

  #parseInteger(type: TypeId): ConstantId {
    const typeInfo = this.#types.get(type);
    if (typeInfo.kind !== "integer") return this.#failTypeMismatch(type);
    const { bits } = typeInfo;
    const value = this.#lexer.parseInteger();
    const fits =
      typeof value === "number" && (bits > 53 || (bits <= 32 && (value << (32 - bits)) >> (32 - bits) === value));
    return this.#constants.integer(type, fits ? value : BigInt.asIntN(bits, BigInt(value)));
  }

  #parseFloat(type: TypeId): ConstantId {
    const lexer = this.#lexer;
    const constant = (this.#floats[type] ??= new Map()).getOrInsertComputed(lexer.text, (literal: string) => {
      const typeInfo = this.#types.get(type);
      if (typeInfo.kind !== "float") return this.#failTypeMismatch(type);
      const words = parseFloatLiteral(literal, typeInfo.format);
      if (!words)
        return lexer.fail(
          `floating point constant ${lexer.getSpelling()} is not representable as '${typeInfo.format}'`,
        );
      return this.#constants.intern({ kind: "float", type, words });
    });
    lexer.advance();
    return constant;
  }

  /** The caller checks the result's type. */
  #parseKeyword(type: TypeId): ConstantId | undefined {
    const lexer = this.#lexer;
    const constants = this.#constants;
    const { word, start } = lexer;
    const op = OPCODES.get(lexer);
    lexer.advance();
    switch (word) {
      case "true":
      case "false":
        return constants.integer(this.#types.i1, word === "true" ? -1 : 0);
      case "undef":
      case "poison":
        return constants.intern({ kind: word, type });
      case "zeroinitializer":
        return constants.zero(type);
      case "null":
      case "none":
        return this.#types.get(type).kind === (word === "null" ? "pointer" : "token")
          ? constants.zero(type)
          : undefined;
      case "c": {
        const bytes = Buffer.from(lexer.parseString(), "latin1");
        const element = this.#types.member(type, 0) ?? this.#types.i8;
        const isOneByte = this.#types.getScalarBits(element) === 8 && this.#types.scalar(element) === element;
        return getCanonicalData(
          constants,
          this.#types.array(isOneByte ? element : this.#types.i8, bytes.length),
          bytes,
        );
      }
      case "splat":
        return this.#createSplat(
          type,
          lexer.parseParenthesized(() => this.parseTyped()),
        );
      case "dso_local_equivalent":
      case "no_cfi":
        return constants.intern({ kind: word, type, symbol: this.#names.parseSymbol(type) });
      case "blockaddress":
        return lexer.parseParenthesized(() => this.#parseBlockAddress(type));
      case "ptrauth":
        return this.#parsePointerAuthentication();
      default: {
        const isExpression = op !== undefined && (isCast(op) || isBinary(op) || OTHER_EXPRESSIONS.includes(op));
        return isExpression ? this.#parseExpression(op, type, start) : undefined;
      }
    }
  }

  #parseAggregate(type: TypeId): ConstantId | undefined {
    const lexer = this.#lexer;
    const typeInfo = this.#types.get(type);
    const { start } = lexer;
    const isPacked = typeInfo.kind === "struct" && typeInfo.packed;
    if (typeInfo.kind !== "array" && typeInfo.kind !== "vector" && typeInfo.kind !== "struct") return undefined;
    const [open, close] = BRACKETS[typeInfo.kind];
    if ((isPacked && !lexer.accept(Token.Less)) || !lexer.accept(open)) return undefined;
    let index = 0;
    const operands = lexer.parseList(close, () => {
      const position = lexer.start;
      const expected = this.#types.member(type, index++);
      const explicitType = this.#typeParser.parse();
      if (expected === undefined || explicitType === expected) return this.parse(explicitType);
      return lexer.fail(`aggregate element must have type ${this.#typeParser.formatType(expected)}`, position);
    });
    if (isPacked) lexer.expect(Token.Greater);
    const length = typeInfo.kind === "struct" ? typeInfo.elements.length : typeInfo.length;
    if (operands.length === length) return getCanonicalAggregate(this.#context, type, operands);
    return lexer.fail(
      `expected ${length} elements for type ${this.#typeParser.formatType(type)}, found ${operands.length}`,
      start,
    );
  }

  #createSplat(type: TypeId, element: ConstantId): ConstantId | undefined {
    const types = this.#types;
    const constants = this.#constants;
    const typeInfo = types.get(type);
    if (typeInfo.kind !== "vector" || typeInfo.element !== constants.get(element).type) return undefined;
    if (element === constants.zero(typeInfo.element)) return constants.zero(type);
    if (!typeInfo.scalable)
      return getCanonicalAggregate(this.#context, type, Array<ConstantId>(typeInfo.length).fill(element));
    const poison = constants.poison(type);
    const common = { kind: "expression", type, flags: 0, auxType: types.void, detail: 0 } as const;
    const first = constants.intern({
      ...common,
      op: Op.InsertElement,
      operands: [poison, element, constants.zero(types.i64)],
    });
    const mask = constants.zero(getWithNewType(types, type, types.i32));
    return constants.intern({ ...common, op: Op.ShuffleVector, operands: [first, poison, mask] });
  }

  #parseBlockAddress(type: TypeId): ConstantId {
    const key = getTokenKey(this.#lexer);
    const symbol = this.#names.parseSymbol(type);
    this.#lexer.expect(Token.Comma);
    return this.#constants.intern({ kind: "blockaddress", type, symbol, block: this.#names.parseBlockIndex(key) });
  }

  /** Operands: a pointer, a key, two discriminators that default to zero, and an optional deactivation symbol. */
  #parsePointerAuthentication(): ConstantId | undefined {
    const types = this.#types;
    const constants = this.#constants;
    this.#lexer.expect(Token.OpenParenthesis);
    const given = this.#lexer.parseList(Token.CloseParenthesis, () => this.parseTyped());
    if (given.length < 2 || given.length > 5) return undefined;
    const defaults = [types.i64, types.pointer()].slice(given.length - 2);
    const operands = [...given, ...defaults.map((type) => constants.zero(type))];
    return constants.intern({ kind: "ptrauth", type: constants.get(given[0] as ConstantId).type, operands });
  }

  #parseExpression(op: Op, expected: TypeId, start: number): ConstantId {
    const lexer = this.#lexer;
    const flags = parseFlags(lexer, FLAG_WORDS[op] as FlagWords);
    const detail = parsePredicate(lexer, op);
    const bounds = lexer.acceptWord("inrange") ? lexer.parseParenthesized(() => parseBounds(lexer, 64)) : undefined;
    if (isRemovedExpression(op)) this.#removedExpression ??= start;
    let type = expected;
    let auxType = this.#types.void;
    lexer.expect(Token.OpenParenthesis);
    if (op === Op.GetElementPtr) {
      auxType = this.#typeParser.parse();
      lexer.expect(Token.Comma);
    }
    const operands = lexer.parseList(Token.CloseParenthesis, () => {
      // Before LLVM 19, `inrange` could precede an index. LLVM 22 also drops it when reading bitcode.
      lexer.acceptWord("inrange");
      const operand = this.parseTyped();
      if (isCast(op)) {
        lexer.expectWord("to");
        type = this.#typeParser.parse();
      }
      return operand;
    });
    const inRange = bounds && { ...bounds, bits: this.#layout.getIndexBits(this.#types.getAddressSpace(type) ?? 0) };
    const expression: ConstantExpression = { kind: "expression", type, op, flags, auxType, detail, operands, inRange };
    const operandTypes = operands.map((operand) => this.#constants.get(operand).type);
    if (isValidOperation(this.#context, { ...expression, operandTypes }))
      return foldExpression(this.#context, expression);
    const described = operandTypes.slice(0, 4).map((each) => this.#typeParser.formatType(each));
    return lexer.fail(
      `invalid operands for '${OP_NAMES[op]}' with result type ${this.#typeParser.formatType(type)} (${described.join(", ")})`,
      start,
    );
  }
}

const BRACKETS = {
  array: [Token.OpenBracket, Token.CloseBracket],
  vector: [Token.Less, Token.Greater],
  struct: [Token.OpenBrace, Token.CloseBrace],
} as const;
