// Prints a tree as llvm-cxxfilt does. A declarator surrounds its name, as in `void (*name)(int)`, so each node has a
// left and a right part.
import {
  catchInvalidName,
  type FunctionNode,
  INVALID_NAME,
  MAX_DEPTH,
  type Node,
  type Part,
  Precedence,
} from "./nodes.ts";

export interface PrintOptions {
  /** Limits the time as well as the output. */
  readonly maxLength: number;
  readonly omitsReturnTypes?: boolean;
  /** Returns what to print in place of `node`, if anything. */
  readonly replace?: (node: Node) => Node | undefined;
}

/** Empty packs print nothing, so the number of visited nodes has its own limit. */
const STEPS_PER_CHARACTER = 16;

type Pointer = Extract<Node, { kind: "pointer" }>;

class Printer {
  output = "";
  readonly #options: PrintOptions;
  #lastCharacter = "";
  #remainingSteps: number;
  #depth = 0;
  /** False inside brackets other than `<>`, where `>` cannot end a template argument list. */
  #enclosesGreaterThan = true;
  #packIndex = 0;
  /** The size of the first pack that the current expansion reached. */
  #packSize: number | undefined;

  constructor(options: PrintOptions) {
    this.#options = options;
    this.#remainingSteps = STEPS_PER_CHARACTER * options.maxLength;
  }

  print(part: Part): void {
    if (typeof part === "string") return this.#write(part);
    const node = this.#resolve(part);
    this.#printLeft(node);
    this.#printRight(node);
  }

  #write(text: string): void {
    if (text === "") return;
    this.output += text;
    this.#lastCharacter = text.charAt(text.length - 1);
    if (this.output.length > this.#options.maxLength) throw INVALID_NAME;
  }

  /** Follows forward references and selects the current element of packs. Undefined for an empty pack. */
  #resolve(start: Node | undefined): Node | undefined {
    for (let node = start; ;) {
      if (--this.#remainingSteps < 0) throw INVALID_NAME;
      if (node?.kind === "forward") node = node.target;
      else if (node?.kind === "pack") {
        this.#packSize ??= node.elements.length;
        node = node.elements[this.#packIndex];
      } else return node;
    }
  }

  #resolveUnqualified(type: Node): Node | undefined {
    let node = this.#resolve(type);
    while (node?.kind === "qualified") node = this.#resolve(node.type);
    return node;
  }

  #hasRightPart(type: Node): boolean {
    let node = this.#resolveUnqualified(type);
    while (node?.kind === "pointer") node = this.#resolveUnqualified(node.pointee);
    return node?.kind === "array" || node?.kind === "function";
  }

  /** Collapses references to references, and determines whether the declarator needs parentheses. */
  #analyzePointer(pointer: Pointer) {
    let { sigil } = pointer;
    let pointee = this.#resolve(pointer.pointee);
    while (sigil !== "*" && pointee?.kind === "pointer" && pointee.sigil !== "*") {
      if (pointee.sigil === "&") sigil = "&";
      pointee = this.#resolve(pointee.pointee);
    }
    const kind = pointee && this.#resolveUnqualified(pointee)?.kind;
    const opening = kind === "function" || (kind === "array" && pointer.owner) ? "(" : kind === "array" ? " (" : "";
    return { sigil, pointee, opening };
  }

  #getReturnType({ name, returnType }: FunctionNode): Node | undefined {
    return name && this.#options.omitsReturnTypes ? undefined : returnType;
  }

  #printLeft(unresolved: Node | undefined): void {
    const node = this.#resolve(unresolved);
    if (!node) return;
    if (++this.#depth > MAX_DEPTH) throw INVALID_NAME;
    this.#printResolvedLeft(this.#options.replace?.(node) ?? node);
    this.#depth--;
  }

  #printResolvedLeft(node: Node): void {
    switch (node.kind) {
      case "identifier":
      case "builtin":
      case "literal":
        return this.#write(node.text);
      case "nested":
        return this.#printParts([node.scope, "::", node.name]);
      case "template":
        this.print(node.name);
        return this.#printEnclosed("<>", () => this.#printList(node.arguments));
      case "tagged":
        return this.#printParts([node.name, node.tag]);
      case "closure":
        return this.#printParts([`'lambda${node.discriminator}'`, ...node.declarator]);
      case "function": {
        const returnType = this.#getReturnType(node);
        this.#printLeft(returnType);
        if (returnType && !(node.name && this.#hasRightPart(returnType))) this.#write(" ");
        return this.print(node.name ?? "");
      }
      case "pointer": {
        const { sigil, pointee, opening } = this.#analyzePointer(node);
        this.#printLeft(pointee);
        return this.#printParts(node.owner ? [opening || " ", node.owner, "::*"] : [opening, sigil]);
      }
      case "qualified":
        this.#printLeft(node.type);
        return this.#write(node.qualifiers);
      case "array":
        return this.#printLeft(node.element);
      case "list":
        return this.#printList(node.elements);
      case "expansion":
        return this.#printExpansion(node.pattern);
      case "operand":
        return this.#printOperand(node.content, node.threshold);
      case "brackets":
        return this.#printEnclosed(node.pair, () => this.print(node.content));
      case "sequence":
        return node.hasGreaterThan && this.#enclosesGreaterThan
          ? this.#printEnclosed("()", () => this.#printParts(node.parts))
          : this.#printParts(node.parts);
      case "pack":
      case "forward":
        return this.#printLeft(node);
    }
  }

  #printRight(unresolved: Node | undefined): void {
    const node = unresolved && this.#resolveUnqualified(unresolved);
    if (!node || this.#options.replace?.(node)) return;
    if (++this.#depth > MAX_DEPTH) throw INVALID_NAME;
    if (node.kind === "function") {
      this.#printEnclosed("()", () => this.#printList(node.parameters));
      this.#printRight(this.#getReturnType(node));
      this.#printParts(node.suffix);
    } else if (node.kind === "pointer") {
      const { pointee, opening } = this.#analyzePointer(node);
      if (opening !== "") this.#write(")");
      this.#printRight(pointee);
    } else if (node.kind === "array") {
      this.#printParts([this.#lastCharacter === "]" ? "[" : " [", node.dimension, "]"]);
      this.#printRight(node.element);
    }
    this.#depth--;
  }

  #printParts(parts: readonly Part[]): void {
    for (const part of parts) this.print(part);
  }

  #printEnclosed(pair: string, printContent: () => void): void {
    const enclosedGreaterThan = this.#enclosesGreaterThan;
    this.#enclosesGreaterThan = pair === "<>";
    this.#write(pair.charAt(0));
    printContent();
    this.#write(pair.charAt(1));
    this.#enclosesGreaterThan = enclosedGreaterThan;
  }

  #printOperand(node: Node, threshold: number): void {
    if (node.kind === "sequence" && node.precedence >= threshold) this.#printEnclosed("()", () => this.print(node));
    else this.print(node);
  }

  /** An element that expands to nothing gets no comma. */
  #printList(elements: readonly Node[]): void {
    const start = this.output.length;
    for (const element of elements) {
      const before = this.output;
      if (before.length > start) this.#write(", ");
      const elementStart = this.output.length;
      this.#printOperand(element, Precedence.Comma);
      if (this.output.length === elementStart) this.output = before;
    }
  }

  #printExpansion(pattern: Node): void {
    const [outerIndex, outerSize, before] = [this.#packIndex, this.#packSize, this.output];
    this.#packIndex = 0;
    this.#packSize = undefined;
    this.print(pattern);
    const size = this.#packSize as number | undefined;
    if (size === undefined) this.#write("...");
    else if (size === 0) this.output = before;
    while (++this.#packIndex < (size ?? 0)) this.#printParts([", ", pattern]);
    [this.#packIndex, this.#packSize] = [outerIndex, outerSize];
  }
}

/** Returns undefined if the text exceeds `options.maxLength` or the tree is too deep. */
export function printTree(tree: Node, options: PrintOptions): string | undefined {
  return catchInvalidName(() => {
    const printer = new Printer(options);
    printer.print(tree);
    return printer.output;
  });
}
