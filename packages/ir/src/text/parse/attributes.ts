import type { Attribute, AttributeSet, IntegerRange } from "../../model/attributes.ts";
import { toDebugScalar } from "../../model/debug-node-schemas.ts";
import { OP_NAMES } from "../../model/opcodes.ts";
import type { TypeTable } from "../../model/types.ts";
import { MAX_ALIGNMENT, MAX_UINT32 } from "../../support/limits.ts";
import { ALL_MEMORY, upgradeAttributes } from "../../upgrade/attributes.ts";
import * as keywords from "../keywords.ts";
import { type Lexer, Token } from "./lexer.ts";
import type { Outline } from "./outline.ts";
import { lookupTypeKeyword, type TypeParser } from "./types.ts";
import { createWordTable, WordTable } from "./word-table.ts";

/** Sets with identical source text share one object, identified by `id`. */
export interface ParsedAttributes {
  readonly id: number;
  readonly set: AttributeSet;
}

/** The bits of `target_mem0` and `target_mem1`. */
const TARGET_MEMORY = 0xf00;

const NONE: ParsedAttributes = { id: 0, set: [] };

const ATTRIBUTE_KINDS = new Map<string, Attribute["kind"]>([
  ...keywords.OLD_ATTRIBUTES.map((name) => [name, "flag"] as const),
  ...(["flag", "type", "integer", "ranges"] as const).flatMap((kind) =>
    Array.from(keywords.ATTRIBUTES[kind].keys(), (name) => [name, kind] as const),
  ),
]);
const KINDS = createWordTable(ATTRIBUTE_KINDS);

/** The keywords other than types and opcodes that may follow the attributes of a parameter or a return value. */
const FOLLOWING_WORDS =
  /^(true|false|null|none|undef|poison|zeroinitializer|c|splat|dso_local_equivalent|no_cfi|blockaddress|ptrauth|asm|distinct|addrspace|ptr|target)$/;
/** A word shaped like a type or a calling convention changes the structure, so it is never taken for an attribute. */
const STRUCTURAL_WORDS = /^[a-z]{1,2}\d+|cc$/;
const IS_UNKNOWN_WORD = new WordTable(
  (word) =>
    !ATTRIBUTE_KINDS.has(word) &&
    !FOLLOWING_WORDS.test(word) &&
    !STRUCTURAL_WORDS.test(word) &&
    !OP_NAMES.includes(word) &&
    !lookupTypeKeyword(word),
);

const CONVENTIONS = new WordTable((word) =>
  /^cc\d{1,3}$/.test(word) ? Number(word.slice(2)) : keywords.CALLING_CONVENTIONS.values.get(word),
);

export function parseAlignment(lexer: Lexer): number {
  const { start } = lexer;
  const alignment = lexer.parseUnsigned(MAX_ALIGNMENT);
  const isPowerOfTwo = alignment === MAX_ALIGNMENT || (alignment !== 0 && (alignment & (alignment - 1)) === 0);
  return isPowerOfTwo ? alignment : lexer.fail(`alignment ${alignment} is not a power of two`, start);
}

export function parseCallingConvention(lexer: Lexer): number {
  if (lexer.acceptWord("cc")) return lexer.parseUnsigned(1023);
  if (lexer.acceptWord("riscv_vls_cc")) {
    const width = lexer.kind === Token.OpenParenthesis ? lexer.parseParenthesized(() => lexer.parseUnsigned()) : 128;
    const found = [...keywords.VECTOR_LENGTH_CONVENTIONS].find(([, each]) => each === width);
    return found?.[0] ?? lexer.fail(`riscv_vls_cc width ${width} is not a power of two from 32 to 65536`);
  }
  const convention = CONVENTIONS.get(lexer);
  if (convention !== undefined) lexer.advance();
  return convention ?? 0;
}

export class AttributeParser {
  readonly #lexer: Lexer;
  readonly #types: TypeTable;
  readonly #typeParser: TypeParser;
  readonly #groupPositions: Outline["attributeGroups"];
  readonly #groups = new Map<number, AttributeSet>();
  readonly #functionSets = new Map<string, ParsedAttributes>();
  readonly #valueSets = new Map<string, ParsedAttributes>();

  constructor(lexer: Lexer, types: TypeTable, typeParser: TypeParser, outline: Outline) {
    this.#lexer = lexer;
    this.#types = types;
    this.#typeParser = typeParser;
    this.#groupPositions = outline.attributeGroups;
  }

  /** Parses the attributes of a parameter or a return value. */
  parseValueAttributes(): ParsedAttributes {
    return this.#parseSet(false);
  }

  /** Parses the attributes of a function, a call or a variable, which may reference attribute groups. */
  parseFunctionAttributes(): ParsedAttributes {
    return this.#parseSet(true);
  }

  /** The current token is the `{` of `attributes #0 = { ... }`. */
  parseGroup(): AttributeSet {
    const lexer = this.#lexer;
    const attributes: Attribute[] = [];
    lexer.expect(Token.OpenBrace);
    for (;;) {
      if (this.#isAtAttribute()) attributes.push(this.#parseAttribute());
      else if (!this.#skipUnknownAttribute()) break;
    }
    if (!lexer.accept(Token.CloseBrace)) lexer.failExpected("an attribute or '}'");
    return attributes;
  }

  #isAtAttribute(): boolean {
    return this.#lexer.kind === Token.String || KINDS.get(this.#lexer) !== undefined;
  }

  #skipUnknownAttribute(): boolean {
    const lexer = this.#lexer;
    if (!IS_UNKNOWN_WORD.get(lexer)) return false;
    lexer.skipFeature(`the attribute '${lexer.word}'`);
    lexer.advance();
    if (lexer.kind === Token.OpenParenthesis) lexer.skipGroup();
    else if (lexer.accept(Token.Equals)) lexer.advance();
    return true;
  }

  #parseSet(isFunctionSet: boolean): ParsedAttributes {
    const lexer = this.#lexer;
    // LLVM prints function attributes in groups, where unknown ones are skipped. Inline, any keyword may follow them.
    if (!isFunctionSet) while (this.#skipUnknownAttribute());
    if (!this.#isAtAttribute() && !(isFunctionSet && lexer.kind === Token.AttributeGroup)) return NONE;
    const { start } = lexer;
    const parts: (Attribute | AttributeSet)[] = [];
    for (;;) {
      if (isFunctionSet && lexer.kind === Token.AttributeGroup) parts.push(this.#parseGroupReference());
      else if (this.#isAtAttribute()) parts.push(this.#parseAttribute());
      else if (isFunctionSet || !this.#skipUnknownAttribute()) break;
    }
    return (isFunctionSet ? this.#functionSets : this.#valueSets).getOrInsertComputed(lexer.getTextSince(start), () => {
      const lastOfEach = new Map(parts.flat().map((attribute) => [`${attribute.kind} ${attribute.name}`, attribute]));
      const id = this.#functionSets.size + this.#valueSets.size + 1;
      return { id, set: upgradeAttributes([...lastOfEach.values()], isFunctionSet) };
    });
  }

  /** As in LLVM, an undefined group is empty. */
  #parseGroupReference(): AttributeSet {
    const lexer = this.#lexer;
    const group = this.#groups.getOrInsertComputed(Number(lexer.number), (number) => {
      const position = this.#groupPositions.get(number);
      return position === undefined ? [] : lexer.readAt(position, () => this.parseGroup());
    });
    lexer.advance();
    return group;
  }

  #parseAttribute(): Attribute {
    const lexer = this.#lexer;
    const name = lexer.text;
    const kind = KINDS.get(lexer);
    lexer.advance();
    if (name === "dead_on_return" && kind === "integer" && lexer.kind !== Token.OpenParenthesis)
      return { kind: "flag", name };
    switch (kind) {
      case "flag":
        return { kind: "flag", name };
      case "type":
        return { kind: "type", name, type: lexer.parseParenthesized(() => this.#typeParser.parse()) };
      case "integer":
        return { kind: "integer", name, value: parseIntegerValue(lexer, name) };
      case "ranges":
        lexer.expect(Token.OpenParenthesis);
        return { kind: "ranges", name, ...(name === "range" ? this.#parseRange() : parseByteRanges(lexer)) };
      default:
        return { kind: "string", name, value: lexer.accept(Token.Equals) ? lexer.parseString() : "" };
    }
  }

  #parseRange(): { bits: number; ranges: IntegerRange[] } {
    const lexer = this.#lexer;
    const { start } = lexer;
    const type = this.#types.get(this.#typeParser.parse());
    if (type.kind !== "integer") return lexer.fail("the range attribute must have an integer type", start);
    const range = parseBounds(lexer, type.bits);
    lexer.expect(Token.CloseParenthesis);
    return { bits: type.bits, ranges: [range] };
  }
}

export function parseBounds(lexer: Lexer, bits: number): IntegerRange {
  const lower = BigInt.asIntN(bits, BigInt(lexer.parseInteger()));
  lexer.expect(Token.Comma);
  return { lower, upper: BigInt.asIntN(bits, BigInt(lexer.parseInteger())) };
}

function parseByteRanges(lexer: Lexer): { bits: number; ranges: IntegerRange[] } {
  const ranges = lexer.parseList(Token.CloseParenthesis, () => lexer.parseParenthesized(() => parseBounds(lexer, 64)));
  return { bits: 64, ranges };
}

/** Parses the value of the integer attribute `name` and returns its bitcode encoding. */
function parseIntegerValue(lexer: Lexer, name: string): number | bigint {
  if (name === "uwtable" && lexer.kind !== Token.OpenParenthesis) return 2;
  if (name === "align" || name === "alignstack") {
    if (lexer.kind === Token.OpenParenthesis) return lexer.parseParenthesized(() => parseAlignment(lexer));
    lexer.accept(Token.Equals);
    return parseAlignment(lexer);
  }
  return lexer.parseParenthesized(() => {
    switch (name) {
      case "uwtable":
        return parseKeywordIndex(lexer, ["sync", "async"], "'sync' or 'async'") + 1;
      case "memory":
        return parseMemoryEffects(lexer);
      case "captures":
        return parseCaptures(lexer);
      case "denormal_fpenv":
        return parseDenormalModes(lexer);
      case "nofpclass":
        return parseFloatClasses(lexer);
      case "allockind":
        return parseAllocationKinds(lexer);
      case "allocsize":
      case "vscale_range": {
        const high = lexer.parseUnsigned(MAX_UINT32);
        const absent = name === "allocsize" ? MAX_UINT32 : high;
        const low = lexer.accept(Token.Comma) ? lexer.parseUnsigned(MAX_UINT32) : absent;
        return toDebugScalar((BigInt(high) << 32n) | BigInt(low));
      }
      default:
        return toDebugScalar(BigInt.asUintN(64, BigInt(lexer.parseInteger())));
    }
  });
}

/** Consumes the current keyword and returns its index in `words`. `what` describes it in the error message. */
export function parseKeywordIndex(lexer: Lexer, words: readonly string[], what: string): number {
  const index = lexer.kind === Token.Word ? words.indexOf(lexer.word) : -1;
  if (index < 0) lexer.failExpected(what);
  lexer.advance();
  return index;
}

export function parseKeywordValue(lexer: Lexer, values: ReadonlyMap<string, number>, what: string): number {
  const value = values.get(lexer.word) ?? lexer.failExpected(what);
  lexer.advance();
  return value;
}

/** Consumes `name:` or `name :` if the name is in `names`. Returns its index, or -1. */
function acceptKey(lexer: Lexer, names: readonly string[]): number {
  const { kind, text } = lexer;
  const index = kind === Token.Label || kind === Token.Word ? names.indexOf(text) : -1;
  if (index < 0) return index;
  lexer.advance();
  if (kind === Token.Word) lexer.expect(Token.Colon);
  return index;
}

function parseMemoryEffects(lexer: Lexer): number {
  let effects = 0;
  do {
    const isTargetMemory = acceptKey(lexer, ["target_mem"]) === 0;
    const location = isTargetMemory ? -1 : acceptKey(lexer, keywords.MEMORY_LOCATIONS);
    const access = parseKeywordIndex(lexer, keywords.MEMORY_ACCESSES, "none, read, write or readwrite");
    const mask = isTargetMemory ? TARGET_MEMORY : location < 0 ? ALL_MEMORY : 3 << (2 * location);
    effects = (effects & ~mask) | ((access * 0x5555) & mask);
  } while (lexer.accept(Token.Comma));
  return effects;
}

/** Parses `output|input, float: output|input`. An omitted input is the output, and an omitted `float` the default. */
function parseDenormalModes(lexer: Lexer): number {
  const parseKind = (): number => parseKeywordIndex(lexer, keywords.DENORMAL_KINDS, "a denormal mode such as 'ieee'");
  let defaultMode = 0;
  let floatMode: number | undefined;
  do {
    const isFloat = acceptKey(lexer, ["float"]) === 0;
    const output = parseKind();
    const mode = output | ((lexer.accept(Token.Bar) ? parseKind() : output) << 2);
    if (isFloat) floatMode = mode;
    else defaultMode = mode;
  } while (lexer.accept(Token.Comma));
  return defaultMode | ((floatMode ?? defaultMode) << 4);
}

/** CaptureInfo::toIntValue: the low four bits are the `ret` components, and the next four the other components. */
function parseCaptures(lexer: Lexer): number {
  let other = 0;
  let result: number | undefined;
  do {
    if (acceptKey(lexer, ["ret"]) === 0) result = 0;
    const component = parseKeywordValue(lexer, keywords.CAPTURE_COMPONENTS, "a capture component such as 'address'");
    if (result === undefined) other |= component;
    else result |= component;
  } while (lexer.accept(Token.Comma));
  return (other << 4) | (result ?? other);
}

function parseFloatClasses(lexer: Lexer): number {
  if (lexer.kind === Token.Integer) return lexer.parseUnsigned(0x3ff);
  let classes = 0;
  do classes |= parseKeywordValue(lexer, keywords.FLOAT_CLASSES, "a floating-point class such as 'nan'");
  while (lexer.kind === Token.Word);
  return classes;
}

function parseAllocationKinds(lexer: Lexer): number {
  const { start } = lexer;
  let kinds = 0;
  for (const name of lexer.parseString().split(",")) {
    kinds |=
      keywords.ALLOCATION_KINDS.get(name) ??
      lexer.fail(`unknown allockind ${JSON.stringify(name.slice(0, 80))}`, start);
  }
  return kinds;
}
