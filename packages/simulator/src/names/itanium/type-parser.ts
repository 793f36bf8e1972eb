// The productions of the ABI for types.
import { isDigit } from "./cursor.ts";
import { NameParser } from "./name-parser.ts";
import { createBrackets, createExpansion, createList, createSequence, type Node, type Part } from "./nodes.ts";
import { BUILTIN_TYPES, ELABORATED_TYPES, POSTFIX_TYPES } from "./tables.ts";

const FUNCTION_TYPE = /(?=r?V?K?(?:F|D[oOwx]))/y;
const SIGILS = new Map<string, "*" | "&" | "&&">([
  ["P", "*"],
  ["R", "&"],
  ["O", "&&"],
]);

export abstract class TypeParser extends NameParser {
  override parseType(): Node {
    const builtin = this.acceptKey(BUILTIN_TYPES, this.peek() === "D" ? 2 : 1);
    if (builtin) return builtin;
    if (this.accept("DF")) return this.#parseFloatType();
    this.enter();
    if (this.peek() === "S" && this.peek(1) !== "t") {
      const start = this.position;
      const substitution = this.parseSubstitution();
      if (!this.isModule(substitution)) {
        const isTemplate = this.allowsTemplateArguments && this.peek() === "I";
        return this.leave(isTemplate ? this.addSubstitution(this.applyTemplateArguments(substitution)) : substitution);
      }
      this.position = start;
    }
    return this.leave(this.addSubstitution(this.#parseSubstitutableType()));
  }

  #parseFloatType(): Node {
    if (this.accept("16b")) return { kind: "builtin", text: "std::bfloat16_t" };
    const text = `_Float${this.readDigits()}`;
    this.expect("_");
    return { kind: "builtin", text };
  }

  #parseSubstitutableType(): Node {
    if (isDigit(this.peek()) || this.peekIsIn("NZS")) return this.parseName();
    const sigil = this.acceptKey(SIGILS, 1);
    if (sigil) return { kind: "pointer", pointee: this.parseType(), sigil };
    if (this.acceptPattern(FUNCTION_TYPE)) return this.#parseFunctionType();
    if (this.peekIsIn("rVKU")) return this.#parseQualifiedType();
    const keyword = this.acceptKey(ELABORATED_TYPES, 2);
    if (keyword) return createSequence([keyword, this.parseName()]);
    if (this.peek() === "T") {
      const parameter = this.parseTemplateParameter();
      const isTemplate = this.allowsTemplateArguments && this.peek() === "I";
      return isTemplate ? this.applyTemplateArguments(this.addSubstitution(parameter)) : parameter;
    }
    if (this.accept("A")) return { kind: "array", dimension: this.#parseDimension(), element: this.parseType() };
    if (this.accept("M")) return { kind: "pointer", owner: this.parseType(), pointee: this.parseType(), sigil: "*" };
    if (this.accept("u")) {
      const name = this.parseSourceName();
      if (!this.accept("I")) return name;
      return createSequence([name, createBrackets(createList(this.readUntil("E", () => this.parseType())))]);
    }
    const postfix = this.acceptKey(POSTFIX_TYPES, 1);
    if (postfix) return createSequence([this.parseType(), postfix]);
    return this.peek() === "D" ? this.#parseExtendedType() : this.parseName();
  }

  /** Parses the types whose code starts with `D`. */
  #parseExtendedType(): Node {
    if (this.peekIsIn("tT", 1)) return this.parseDecltype();
    if (this.accept("Dp")) return createExpansion(this.parseType());
    if (this.accept("Dk")) return createSequence([this.parseConcept(), " auto"]);
    if (this.accept("DK")) return createSequence([this.parseConcept(), " decltype(auto)"]);
    if (this.accept("DB")) return createSequence(["_BitInt", createBrackets(this.#parseDimension())]);
    if (this.accept("DU")) return createSequence(["unsigned _BitInt", createBrackets(this.#parseDimension())]);
    this.expect("Dv");
    const dimension = this.#parseDimension();
    return createSequence([this.accept("p") ? "pixel" : this.parseType(), " vector[", dimension, "]"]);
  }

  #parseDimension(): Part {
    const dimension = isDigit(this.peek()) || this.peek() === "_" ? this.readDigits() : this.parseExpression();
    this.expect("_");
    return dimension;
  }

  /** All the qualifiers of a type together form one substitution. */
  #parseQualifiedType(): Node {
    const extensions: Part[] = [];
    while (this.accept("U")) {
      const name = this.parseSourceName();
      extensions.push(this.peek() === "I" ? this.applyTemplateArguments(name) : name, " ");
    }
    const qualifiers = this.parseQualifiers();
    const unqualified = this.parseType();
    const type: Node = qualifiers === "" ? unqualified : { kind: "qualified", type: unqualified, qualifiers };
    return extensions.length === 0 ? type : createSequence([type, ...extensions.reverse()]);
  }

  #parseExceptionSpecification(): Part[] {
    if (this.accept("Do")) return [" noexcept"];
    if (this.accept("Dw")) return [" throw", createBrackets(createList(this.readUntil("E", () => this.parseType())))];
    if (!this.accept("DO")) return [];
    const condition = this.parseExpression();
    this.expect("E");
    return [" noexcept", createBrackets(condition)];
  }

  #parseFunctionType(): Node {
    const qualifiers = this.parseQualifiers();
    const exceptions = this.#parseExceptionSpecification();
    this.accept("Dx");
    this.expect("F");
    this.accept("Y");
    const returnType = this.parseType();
    const parameters: Node[] = [];
    for (;;) {
      const reference = this.accept("E") ? "" : this.accept("RE") ? " &" : this.accept("OE") ? " &&" : undefined;
      if (reference !== undefined) {
        return { kind: "function", returnType, parameters, suffix: [qualifiers, reference, ...exceptions] };
      }
      if (!this.accept("v")) parameters.push(this.parseType());
    }
  }
}
