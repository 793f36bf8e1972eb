// The productions of the ABI for encodings, names and template arguments.
import { Cursor, isDigit } from "./cursor.ts";
import {
  type ClosureNode,
  createBrackets,
  createIdentifier,
  createList,
  createNested,
  createSequence,
  type ForwardNode,
  getLastComponent,
  type Node,
  type Part,
} from "./nodes.ts";
import { OPERATORS } from "./operators.ts";
import {
  ANONYMOUS_NAMESPACE,
  EXPANDED_SUBSTITUTIONS,
  SPECIAL_NAMES_OF_OBJECTS,
  SPECIAL_NAMES_OF_TYPES,
  STANDARD_SUBSTITUTIONS,
  STD,
} from "./tables.ts";

/** What the name of an encoding determines about the signature that follows it. */
interface NameProperties {
  qualifiers: string;
  /** Constructors, destructors and conversion operators have no return type even if they are templates. */
  omitsReturnType: boolean;
  hasExplicitObject: boolean;
}

const DEFAULT_ARGUMENT = /d\d*_/y;
const DISCRIMINATOR = /_\d|__\d+_|\d+$/y;

export abstract class NameParser extends Cursor {
  protected readonly substitutions: Node[] = [];
  /** False in the type of a conversion operator, where template arguments belong to the operator. */
  protected allowsTemplateArguments = true;
  /** The arguments that template parameters denote, outermost level first. */
  #levels: Node[][] = [];
  /** The level whose undeclared parameters are the `auto` parameters of the lambda being parsed. */
  #lambdaLevel = -1;
  #forwardReferences: ForwardNode[] = [];
  #allowsForwardReferences = false;
  /** A constraint may refer to enclosing levels that the symbol does not record. */
  #hasUnknownLevels = false;
  readonly #inventedCounts = { $T: 0, $N: 0, $TT: 0 };
  readonly #moduleTags = new Map<Node, string>();

  abstract parseType(): Node;
  abstract parseExpression(): Node;

  protected addSubstitution(node: Node): Node {
    this.substitutions.push(node);
    return node;
  }

  parseEncoding(): Node {
    this.enter();
    const outerLevels = this.#levels;
    this.#levels = [];
    const encoding = this.peekIsIn("GT") ? this.#parseSpecialName() : this.#parseFunctionOrData();
    this.#levels = outerLevels;
    return this.leave(encoding);
  }

  #isAtEndOfEncoding(): boolean {
    return this.peek() === "" || this.peekIsIn("E._");
  }

  #parseFunctionOrData(): Node {
    const properties = { qualifiers: "", omitsReturnType: false, hasExplicitObject: false };
    const firstReference = this.#forwardReferences.length;
    const name = this.parseName(properties);
    for (const reference of this.#forwardReferences.splice(firstReference)) {
      reference.target = this.#levels[0]?.[reference.index] ?? this.fail();
    }
    if (this.#isAtEndOfEncoding()) return name;

    const suffix: Part[] = [properties.qualifiers];
    if (this.accept("Ua9enable_ifI")) {
      suffix.push(" [enable_if:", createList(this.readUntil("E", () => this.parseTemplateArgument())), "]");
    }
    let last = name;
    while (last.kind === "nested") last = last.name;
    const returnType = last.kind === "template" && !properties.omitsReturnType ? this.parseType() : undefined;
    const parameters: Node[] = [];
    if (!this.accept("v")) {
      if (properties.hasExplicitObject) parameters.push(createSequence(["this ", this.parseType()]));
      while (!this.#isAtEndOfEncoding() && this.peek() !== "Q") parameters.push(this.parseType());
    }
    return { kind: "function", name, returnType, parameters, suffix: [...suffix, ...this.#parseRequiresClause()] };
  }

  #parseRequiresClause(): Part[] {
    if (!this.accept("Q")) return [];
    const hadUnknownLevels = this.#hasUnknownLevels;
    this.#hasUnknownLevels = true;
    const constraint = this.parseExpression();
    this.#hasUnknownLevels = hadUnknownLevels;
    return [" requires ", constraint];
  }

  #skipCallOffset(): void {
    const numberCount = this.accept("h") ? 1 : this.accept("v") ? 2 : this.fail();
    for (let index = 0; index < numberCount; index++) {
      this.readSignedNumber();
      this.expect("_");
    }
  }

  #parseSpecialName(): Node {
    const typePrefix = this.acceptKey(SPECIAL_NAMES_OF_TYPES, 2);
    if (typePrefix) return createSequence([typePrefix, this.parseType()]);
    const objectPrefix = this.acceptKey(SPECIAL_NAMES_OF_OBJECTS, 2);
    if (objectPrefix) return createSequence([objectPrefix, this.parseName()]);
    if (this.accept("TA")) return createSequence(["template parameter object for ", this.parseTemplateArgument()]);
    if (this.accept("GTt")) return createSequence(["transaction clone for ", this.parseEncoding()]);
    if (this.accept("GI")) return createSequence(["initializer for module ", this.#parseModuleName("").slice(1)]);
    if (this.accept("GR")) {
      const name = this.parseName();
      if (this.peek() !== "") this.readIndex(36);
      return createSequence(["reference temporary for ", name]);
    }
    if (this.accept("TC")) {
      const derived = this.parseType();
      this.readSignedNumber();
      this.expect("_");
      return createSequence(["construction vtable for ", this.parseType(), "-in-", derived]);
    }
    this.expect("T");
    const kind = this.accept("c") ? "covariant return" : this.peek() === "v" ? "virtual" : "non-virtual";
    if (kind === "covariant return") this.#skipCallOffset();
    this.#skipCallOffset();
    return createSequence([`${kind} thunk to `, this.parseEncoding()]);
  }

  /** `properties` is passed only for the name of an encoding, whose template arguments define the parameters. */
  parseName(properties?: NameProperties): Node {
    if (this.accept("N")) return this.#parseNestedName(properties);
    if (this.accept("Z")) return this.#parseLocalName(properties);
    const scope = this.accept("St") ? STD : undefined;
    const substitution = this.peek() === "S" ? this.parseSubstitution() : undefined;
    const moduleTag = substitution && this.#moduleTags.get(substitution);
    if (substitution && moduleTag === undefined) return this.applyTemplateArguments(substitution, properties);
    const name = this.#parseUnqualifiedName(scope, moduleTag, properties);
    return this.peek() === "I" ? this.applyTemplateArguments(this.addSubstitution(name), properties) : name;
  }

  protected isModule(substitution: Node): boolean {
    return this.#moduleTags.has(substitution);
  }

  protected parseQualifiers(): string {
    const [isRestrict, isVolatile, isConst] = [this.accept("r"), this.accept("V"), this.accept("K")];
    return (isConst ? " const" : "") + (isVolatile ? " volatile" : "") + (isRestrict ? " restrict" : "");
  }

  #parseNestedName(properties: NameProperties | undefined): Node {
    const hasExplicitObject = this.accept("H");
    const qualifiers = this.parseQualifiers() + (this.accept("R") ? " &" : this.accept("O") ? " &&" : "");
    if (properties) Object.assign(properties, { qualifiers, hasExplicitObject });
    let prefix: Node | undefined;
    while (!this.accept("E")) {
      const next = this.peek();
      if (next === "I") prefix = this.applyTemplateArguments(prefix ?? this.fail(), properties);
      else if (next === "T" && !prefix) prefix = this.parseTemplateParameter();
      else if (next === "D" && this.peekIsIn("tT", 1) && !prefix) prefix = this.parseDecltype();
      else if (next === "S") {
        const expanded = this.peekIsIn("CD", 2) ? this.acceptKey(EXPANDED_SUBSTITUTIONS, 2) : undefined;
        const substitution = expanded ?? (this.accept("St") ? STD : this.parseSubstitution());
        const moduleTag = this.#moduleTags.get(substitution);
        if (moduleTag === undefined) {
          prefix = prefix ? this.fail() : substitution;
          continue;
        }
        prefix = this.#parseUnqualifiedName(prefix, moduleTag, properties);
      } else prefix = this.#parseUnqualifiedName(prefix, undefined, properties);
      this.accept("M");
      if (this.peek() !== "E") this.addSubstitution(prefix);
    }
    return prefix ?? this.fail();
  }

  #parseLocalName(properties: NameProperties | undefined): Node {
    this.enter();
    const scope = this.parseEncoding();
    this.expect("E");
    const outerLevels = this.#levels;
    this.#levels = [];
    this.acceptPattern(DEFAULT_ARGUMENT);
    const name = this.accept("s") ? createIdentifier("string literal") : this.parseName(properties);
    if (!properties) this.#levels = outerLevels;
    this.acceptPattern(DISCRIMINATOR);
    return this.leave(createNested(scope, name));
  }

  /** Returns `@MODULE`, which extends `outerTag`. */
  #parseModuleName(outerTag: string): string {
    let tag = outerTag;
    while (this.accept("W")) {
      tag += (this.accept("P") ? ":" : tag === "" ? "@" : ".") + this.readSourceName();
      this.#moduleTags.set(this.addSubstitution(createIdentifier(tag)), tag);
    }
    return tag;
  }

  #parseUnqualifiedName(scope: Node | undefined, outerTag: string | undefined, properties?: NameProperties): Node {
    const moduleTag = this.#parseModuleName(outerTag ?? "");
    const isFriend = scope !== undefined && this.accept("F");
    this.accept("L");
    if (properties) properties.omitsReturnType = false;
    let name: Node;
    if (isDigit(this.peek())) name = this.parseSourceName();
    else if (this.peek() === "U") name = this.parseUnnamedType(properties !== undefined);
    else if (this.accept("DC"))
      name = createBrackets(createList(this.readUntil("E", () => this.parseSourceName())), "[]");
    else if (this.peekIsIn("CD")) name = this.#parseConstructorName(scope ?? this.fail(), properties);
    else name = this.parseOperatorName(properties);
    if (moduleTag !== "") name = { kind: "tagged", name, tag: moduleTag };
    name = this.#parseAbiTags(name);
    return createNested(scope, isFriend ? createSequence(["friend ", name]) : name);
  }

  protected parseSourceName(): Node {
    const text = this.readSourceName();
    return text.startsWith("_GLOBAL__N") ? ANONYMOUS_NAMESPACE : createIdentifier(text);
  }

  #parseAbiTags(untagged: Node): Node {
    let name = untagged;
    while (this.accept("B")) name = { kind: "tagged", name, tag: `[abi:${this.readSourceName()}]` };
    return name;
  }

  #parseConstructorName(scope: Node, properties: NameProperties | undefined): Node {
    const isDestructor = this.peek() === "D";
    this.position++;
    const isInherited = !isDestructor && this.accept("I");
    if (!this.peekIsIn("012345")) this.fail();
    this.position++;
    if (isInherited) this.parseName(properties);
    if (properties) properties.omitsReturnType = true;
    const className = getLastComponent(scope);
    const isNamed = className.kind === "identifier" && !className.text.startsWith("'");
    return createIdentifier((isDestructor ? "~" : "") + (isNamed ? className.text : ""));
  }

  protected parseOperatorName(properties?: NameProperties): Node {
    if (this.accept("cv")) {
      const allowedForwardReferences = this.#allowsForwardReferences;
      this.#allowsForwardReferences ||= properties !== undefined;
      const type = this.parseConversionType();
      this.#allowsForwardReferences = allowedForwardReferences;
      if (properties) properties.omitsReturnType = true;
      return createSequence(["operator ", type]);
    }
    if (this.accept("li")) return createIdentifier(`operator"" ${this.readSourceName()}`);
    if (this.peek() === "v" && isDigit(this.peek(1))) {
      this.position += 2;
      return createIdentifier(`operator ${this.readSourceName()}`);
    }
    const { spelling } = this.acceptKey(OPERATORS, 2) ?? this.fail();
    return createIdentifier(`operator${/^\w/.test(spelling) ? " " : ""}${spelling}`);
  }

  protected parseConversionType(): Node {
    const allowedTemplateArguments = this.allowsTemplateArguments;
    this.allowsTemplateArguments = false;
    const type = this.parseType();
    this.allowsTemplateArguments = allowedTemplateArguments;
    return type;
  }

  protected parseUnnamedType(isInEncodingName: boolean): Node {
    if (isInEncodingName) this.#levels = [];
    if (this.accept("Ul")) return this.#parseClosure();
    const isBlock = this.accept("Ub");
    if (!isBlock) this.expect("Ut");
    const discriminator = this.readDigits();
    this.expect("_");
    return createIdentifier(isBlock ? "'block-literal'" : `'unnamed${discriminator}'`);
  }

  #parseClosure(): ClosureNode {
    const [outerLevels, outerLambdaLevel] = [this.#levels, this.#lambdaLevel];
    const level: Node[] = [];
    this.#lambdaLevel = outerLevels.length;
    this.#levels = [...outerLevels, level];
    const declarations: Node[] = [];
    while (this.#isAtParameterDeclaration()) declarations.push(this.#parseParameterDeclaration(level));
    const declarator: Part[] = declarations.length > 0 ? [createBrackets(createList(declarations), "<>")] : [];
    if (declarations.length === 0) this.#levels = outerLevels;
    if (this.peek() === "Q") declarator.push(...this.#parseRequiresClause(), " ");
    const parameters: Node[] = [];
    if (!this.accept("v")) while (!this.peekIsIn("EQ")) parameters.push(this.parseType());
    declarator.push(createBrackets(createList(parameters)), ...this.#parseRequiresClause());
    this.expect("E");
    const discriminator = this.readDigits();
    this.expect("_");
    [this.#levels, this.#lambdaLevel] = [outerLevels, outerLambdaLevel];
    return { kind: "closure", discriminator, declarator, parameters };
  }

  #isAtParameterDeclaration(): boolean {
    return this.peek() === "T" && this.peekIsIn("yknpt", 1);
  }

  /** The symbol does not record the parameter's name, so one is invented and appended to `level`. */
  #parseParameterDeclaration(level: Node[], packMarker = ""): Node {
    this.enter();
    const inventName = (prefix: "$T" | "$N" | "$TT"): Node => {
      const count = this.#inventedCounts[prefix]++;
      const name = createIdentifier(count === 0 ? prefix : `${prefix}${count - 1}`);
      level.push(name);
      return name;
    };
    if (this.accept("Tp")) return this.leave(this.#parseParameterDeclaration(level, "..."));
    if (this.accept("Ty")) return this.leave(createSequence(["typename ", packMarker, inventName("$T")]));
    if (this.accept("Tk")) return this.leave(createSequence([this.parseConcept(), " ", packMarker, inventName("$T")]));
    if (this.accept("Tn")) {
      const name = inventName("$N");
      return this.leave(createSequence([this.parseType(), " ", packMarker, name]));
    }
    this.expect("Tt");
    const name = inventName("$TT");
    const outerLevels = this.#levels;
    const innerLevel: Node[] = [];
    this.#levels = [...outerLevels, innerLevel];
    const declarations: Node[] = [];
    while (!this.peekIsIn("EQ")) declarations.push(this.#parseParameterDeclaration(innerLevel));
    const constraint = this.#parseRequiresClause();
    this.expect("E");
    this.#levels = outerLevels;
    const header = createBrackets(createList(declarations), "<>");
    return this.leave(createSequence(["template", header, " typename ", packMarker, name, ...constraint]));
  }

  protected parseConcept(): Node {
    const hadUnknownLevels = this.#hasUnknownLevels;
    this.#hasUnknownLevels = true;
    const name = this.parseName();
    this.#hasUnknownLevels = hadUnknownLevels;
    return name;
  }

  protected parseSubstitution(): Node {
    const standard = this.acceptKey(STANDARD_SUBSTITUTIONS, 2);
    if (standard) return this.peek() === "B" ? this.addSubstitution(this.#parseAbiTags(standard)) : standard;
    this.expect("S");
    return this.substitutions[this.readIndex(36)] ?? this.fail();
  }

  protected parseTemplateParameter(): Node {
    const start = this.position;
    this.expect("T");
    const level = this.accept("L") ? this.readIndex(10) : 0;
    const index = this.readIndex(10);
    if (this.#hasUnknownLevels) return { kind: "builtin", text: this.text.slice(start, this.position - 1) };
    if (this.#allowsForwardReferences && level === 0) {
      const reference: ForwardNode = { kind: "forward", index };
      this.#forwardReferences.push(reference);
      return reference;
    }
    const argument = this.#levels[level]?.[index];
    return argument ?? (level === this.#lambdaLevel ? { kind: "builtin", text: "auto" } : this.fail());
  }

  protected parseDecltype(): Node {
    this.position += 2;
    const expression = this.parseExpression();
    this.expect("E");
    return createSequence(["decltype", createBrackets(expression)]);
  }

  protected applyTemplateArguments(name: Node, properties?: NameProperties): Node {
    this.expect("I");
    const level: Node[] = [];
    if (properties) this.#levels = [level];
    const templateArguments: Node[] = [];
    while (!this.accept("E")) {
      const argument = this.parseTemplateArgument();
      templateArguments.push(argument);
      if (properties) level.push(argument.kind === "list" ? { kind: "pack", elements: argument.elements } : argument);
      if (this.peek() === "Q") this.#parseRequiresClause();
    }
    return { kind: "template", name, arguments: templateArguments };
  }

  protected parseTemplateArgument(): Node {
    while (this.#isAtParameterDeclaration()) this.#parseParameterDeclaration([]);
    if (this.peek() === "L" && this.peek(1) !== "Z") return this.parseExpression();
    if (!this.peekIsIn("JXL")) return this.parseType();
    this.enter();
    if (this.accept("J")) return this.leave(createList(this.readUntil("E", () => this.parseTemplateArgument())));
    const argument = this.accept("LZ") ? this.parseEncoding() : (this.expect("X"), this.parseExpression());
    this.expect("E");
    return this.leave(argument);
  }
}
