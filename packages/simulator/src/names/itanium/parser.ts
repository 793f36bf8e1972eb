// The productions of the ABI for expressions, which complete the parser.
import { toByteString, toText } from "@lto-sim/ir";
import { isDigit } from "./cursor.ts";
import {
  catchInvalidName,
  createBrackets,
  createExpansion,
  createList,
  createLiteral,
  createNested,
  createOperand,
  createSequence,
  type Node,
  type Part,
  Precedence,
} from "./nodes.ts";
import { type Operator, OPERATORS } from "./operators.ts";
import { INTEGER_SUFFIXES, NAMED_CASTS, TYPE_QUERIES, VALUE_QUERIES } from "./tables.ts";
import { TypeParser } from "./type-parser.ts";

/** Formats the IEEE value whose big-endian bytes are `digits` as `printf("%a")` does. */
function formatHexadecimalFloat(digits: string): string {
  const bytes = Buffer.from(digits, "hex");
  const isSingle = bytes.length === 4;
  const double = Buffer.alloc(8);
  double.writeDoubleBE(isSingle ? bytes.readFloatBE() : bytes.readDoubleBE());
  const header = double.readUInt16BE();
  const exponent = (header >> 4) & 0x7ff;
  const fraction = double.toString("hex").slice(3).replace(/0+$/, "");
  const power = exponent > 0 ? exponent - 1023 : fraction === "" ? 0 : -1022;
  const finite = `0x${exponent > 0 ? 1 : 0}${fraction && `.${fraction}`}p${power < 0 ? "" : "+"}${power}`;
  const magnitude = exponent < 0x7ff ? finite : fraction === "" ? "inf" : "nan";
  return `${header >> 15 ? "-" : ""}${magnitude}${isSingle ? "f" : ""}`;
}

const FLOAT_LITERAL = /f([0-9a-f]{8})E|d([0-9a-f]{16})E/y;
const CHARACTER_LIST = /(?:Lc(?:\d\d?|1[01]\d|12[0-7])E)+E/y;
const SUBOBJECT_PATH = /(n?)(\d*)(?:_\d*)*p?E/y;

class Parser extends TypeParser {
  override parseExpression(): Node {
    this.enter();
    const scope = this.accept("gs") ? "::" : "";
    const operator = this.acceptKey(OPERATORS, 2);
    return this.leave(operator ? this.#parseOperation(operator, scope) : this.#parseOtherExpression(scope));
  }

  #parseOperand(threshold: number): Node {
    return createOperand(this.parseExpression(), threshold);
  }

  #parseExpressions(terminator = "E"): Node {
    return createList(this.readUntil(terminator, () => this.parseExpression()));
  }

  #parseOperation({ form, spelling, precedence }: Operator, scope: string): Node {
    const create = (...parts: Part[]): Node => createSequence(parts, precedence);
    switch (form) {
      case "binary": {
        const isAssignment = precedence === Precedence.Assignment;
        const left = this.#parseOperand(isAssignment ? Precedence.LogicalOr : precedence + 1);
        const right = this.#parseOperand(precedence + Number(isAssignment));
        const parts = [left, spelling === "," ? ", " : ` ${spelling} `, right];
        return { kind: "sequence", parts, precedence, hasGreaterThan: spelling === ">" || spelling === ">>" };
      }
      case "prefix":
        return create(spelling, this.#parseOperand(precedence));
      case "increment":
        return this.accept("_")
          ? createSequence([spelling, this.#parseOperand(Precedence.Unary)], Precedence.Unary)
          : create(this.#parseOperand(precedence + 1), spelling);
      case "member":
        return create(this.#parseOperand(precedence + 1), spelling, this.#parseOperand(precedence));
      case "subscript":
        return create(this.#parseOperand(precedence), createBrackets(this.parseExpression(), "[]"));
      case "call": {
        const isParenthesized = this.peek(-1) === "p";
        const callee = this.parseExpression();
        return create(isParenthesized ? createBrackets(callee) : callee, createBrackets(this.#parseExpressions()));
      }
      case "conditional": {
        const [condition, consequent] = [this.#parseOperand(precedence), this.parseExpression()];
        return create(condition, " ? ", consequent, " : ", this.#parseOperand(Precedence.Comma));
      }
      case "delete":
        return create(scope, spelling, " ", this.parseExpression());
      case "new": {
        const placement = this.accept("_") ? "" : createBrackets(this.#parseExpressions("_"));
        const type = this.parseType();
        this.accept("pi");
        return create(
          scope,
          spelling,
          placement,
          " ",
          type,
          this.accept("E") ? "" : createBrackets(this.#parseExpressions()),
        );
      }
    }
  }

  #parseOtherExpression(scope: string): Node {
    if (this.accept("L")) return this.#parseLiteral();
    if (this.peek() === "T") return this.parseTemplateParameter();
    if (this.accept("fpT")) return createLiteral("this");
    if (this.accept("fp")) return this.#parseFunctionParameter();
    if (isDigit(this.peek(2)) && this.accept("fL")) {
      this.readDigits();
      this.expect("p");
      return this.#parseFunctionParameter();
    }
    if (this.accept("f")) return this.#parseFold();
    const cast = this.acceptKey(NAMED_CASTS, 2);
    if (cast) {
      return createSequence(
        [cast, createBrackets(this.parseType(), "<>"), createBrackets(this.parseExpression())],
        Precedence.Postfix,
      );
    }
    const typeQuery = this.acceptKey(TYPE_QUERIES, 2);
    const query = typeQuery ?? this.acceptKey(VALUE_QUERIES, 2);
    if (query) {
      const subject = createBrackets(typeQuery ? this.parseType() : this.parseExpression());
      return createSequence([query, subject], query === "typeid " ? Precedence.Postfix : Precedence.Unary);
    }
    if (this.accept("cv")) {
      const type = createBrackets(this.parseConversionType());
      const values = this.accept("_") ? this.#parseExpressions() : createList([this.parseExpression()]);
      return createSequence([type, createBrackets(values)], Precedence.Cast);
    }
    if (this.accept("il")) return this.#parseInitializerList("");
    if (this.accept("tl")) {
      const type = this.parseType();
      return (type.kind === "array" && this.#parseString()) || this.#parseInitializerList(type);
    }
    if (this.accept("sp")) return createExpansion(this.parseExpression());
    if (this.accept("sZ")) {
      const isType = this.peek() === "T";
      const pack = this.parseExpression();
      return createSequence(
        isType ? ["sizeof...", createBrackets(createExpansion(pack))] : ["sizeof... ", createBrackets(pack)],
      );
    }
    if (this.accept("sP")) return createSequence(["sizeof... ", createBrackets(this.#parseTemplateArguments())]);
    if (this.accept("tr")) return createLiteral("throw");
    if (this.accept("tw")) return createSequence(["throw ", this.parseExpression()]);
    if (this.accept("so")) return this.#parseSubobject();
    if (this.accept("mc")) {
      const parts = [createBrackets(this.parseType()), createBrackets(this.parseExpression())];
      if (this.peek() !== "E") this.readSignedNumber();
      this.expect("E");
      return createSequence(parts, Precedence.Unary);
    }
    if (this.accept("rq")) return this.#parseRequirements([]);
    if (this.accept("rQ")) {
      return this.#parseRequirements([" ", createBrackets(createList(this.readUntil("_", () => this.parseType())))]);
    }
    if (this.accept("u")) {
      return createSequence(
        [this.parseSourceName(), createBrackets(this.#parseTemplateArguments())],
        Precedence.Postfix,
      );
    }
    const name = this.#parseUnresolvedName();
    return scope === "" ? name : createSequence([scope, name]);
  }

  #parseTemplateArguments(): Node {
    return createList(this.readUntil("E", () => this.parseTemplateArgument()));
  }

  #parseFunctionParameter(): Node {
    this.parseQualifiers();
    const parameter = createLiteral(`fp${this.readDigits()}`);
    this.expect("_");
    return parameter;
  }

  #parseFold(): Node {
    if (!this.peekIsIn("lrLR")) this.fail();
    const [isLeft, hasInitializer] = [this.peekIsIn("lL"), this.peekIsIn("LR")];
    this.position++;
    const operator = ` ${(this.acceptKey(OPERATORS, 2) ?? this.fail()).spelling} `;
    const parsePack = (): Node => createBrackets(createExpansion(this.parseExpression()));
    const parseInitializer = (): Node => this.#parseOperand(Precedence.Cast + 1);
    const parts = isLeft
      ? [...(hasInitializer ? [parseInitializer(), operator] : []), "...", operator, parsePack()]
      : [parsePack(), operator, "...", ...(hasInitializer ? [operator, parseInitializer()] : [])];
    return createBrackets(createSequence(parts));
  }

  #parseInitializerList(type: Part): Node {
    return createSequence([type, "{", createList(this.readUntil("E", () => this.#parseInitializer())), "}"]);
  }

  /** Parses an initializer list of ASCII characters as a string literal. */
  #parseString(): Node | undefined {
    const [characters] = this.acceptPattern(CHARACTER_LIST) ?? [];
    const codes = characters?.match(/\d+/g)?.map((code) => String.fromCharCode(Number(code)));
    return codes && createLiteral(JSON.stringify(codes.join("")));
  }

  #parseInitializer(): Node {
    const designators: Part[] = [];
    for (;;) {
      if (this.accept("di")) designators.push(".", this.parseSourceName());
      else if (this.accept("dx")) designators.push("[", this.parseExpression(), "]");
      else if (this.accept("dX")) designators.push("[", this.parseExpression(), " ... ", this.parseExpression(), "]");
      else break;
    }
    const value = this.parseExpression();
    return designators.length === 0 ? value : createSequence([...designators, " = ", value]);
  }

  #parseSubobject(): Node {
    const [type, object] = [this.parseType(), this.parseExpression()];
    const [, sign, offset] = this.acceptPattern(SUBOBJECT_PATH) ?? this.fail();
    return createSequence([object, ".<", type, ` at offset ${sign ? "-" : ""}${offset || "0"}>`]);
  }

  #parseRequirements(parameters: readonly Part[]): Node {
    const parseRequirement = (): Part[] => {
      if (this.accept("T")) return [" typename ", this.parseType(), ";"];
      if (this.accept("Q")) return [" requires ", this.parseExpression(), ";"];
      this.expect("X");
      const expression = this.parseExpression();
      const suffix = [
        ...(this.accept("N") ? [" noexcept"] : []),
        ...(this.accept("R") ? [" -> ", this.parseName()] : []),
      ];
      return [" ", suffix.length > 0 ? createBrackets(expression, "{}") : expression, ...suffix, ";"];
    };
    const body = createSequence([...this.readUntil("E", parseRequirement).flat(), " "]);
    return createSequence(["requires", ...parameters, " ", createBrackets(body, "{}")]);
  }

  #parseLiteral(): Node {
    if (this.accept("b0E")) return createLiteral("false");
    if (this.accept("b1E")) return createLiteral("true");
    if (this.accept("DnE") || this.accept("Dn0E")) return createLiteral("nullptr");
    const float = this.peekIsIn("fd") && this.acceptPattern(FLOAT_LITERAL);
    if (float) return createLiteral(formatHexadecimalFloat(float[1] ?? float[2] ?? ""));
    const literal = this.#parseLiteralValue();
    this.expect("E");
    return literal;
  }

  #parseLiteralValue(): Node {
    const suffix = this.acceptKey(INTEGER_SUFFIXES, 1);
    if (suffix !== undefined) return createLiteral(this.readSignedNumber() + suffix);
    if (this.accept("_Z")) return this.parseEncoding();
    if (this.peek() === "A") return createSequence(['"<', this.parseType(), '>"']);
    if (this.peek() === "U") {
      const closure = this.parseUnnamedType(false);
      return createSequence(["[]", ...(closure.kind === "closure" ? closure.declarator : []), "{...}"]);
    }
    return createSequence([createBrackets(this.parseType()), this.readSignedNumber()]);
  }

  #withOptionalArguments(name: Node): Node {
    return this.peek() === "I" ? this.applyTemplateArguments(name) : name;
  }

  #parseSimpleName(): Node {
    return this.#withOptionalArguments(this.parseSourceName());
  }

  #parseUnresolvedType(): Node {
    if (this.peek() === "S") return this.parseSubstitution();
    return this.addSubstitution(this.peek() === "D" ? this.parseDecltype() : this.parseTemplateParameter());
  }

  #parseUnresolvedName(): Node {
    let scope: Node | undefined;
    if (this.accept("sr")) {
      const hasLevels = isDigit(this.peek()) || this.peek() === "N";
      if (this.accept("N") || !hasLevels) scope = this.#withOptionalArguments(this.#parseUnresolvedType());
      if (hasLevels) while (!this.accept("E")) scope = createNested(scope, this.#parseSimpleName());
    }
    if (isDigit(this.peek())) return createNested(scope, this.#parseSimpleName());
    if (this.accept("dn")) {
      const type = isDigit(this.peek()) ? this.#parseSimpleName() : this.#parseUnresolvedType();
      return createNested(scope, createSequence(["~", type]));
    }
    this.accept("on");
    return createNested(scope, this.#withOptionalArguments(this.parseOperatorName()));
  }
}

export interface ParsedEncoding {
  readonly tree: Node;
  /** What follows the encoding, such as `.1` or `_omp_outlined`. */
  readonly suffix: string;
}

/** Returns undefined unless `symbol` starts with a valid `_Z` encoding. Takes time linear in its length. */
export function parseItaniumName(symbol: string): ParsedEncoding | undefined {
  const parser = new Parser(toByteString(symbol));
  if (!parser.accept("_Z")) return undefined;
  return catchInvalidName(() => ({ tree: parser.parseEncoding(), suffix: toText(parser.text.slice(parser.position)) }));
}
