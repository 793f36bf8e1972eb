// The syntax tree of a name mangled by the Itanium C++ ABI. Substitutions share nodes, so it is a DAG whose expansion
// can be exponential in the length of the symbol.

/** Operator precedences, from the tightest binding to the loosest. */
export const Precedence = {
  Primary: 0,
  Postfix: 1,
  Unary: 2,
  Cast: 3,
  MemberPointer: 4,
  Multiplicative: 5,
  Additive: 6,
  Shift: 7,
  Spaceship: 8,
  Relational: 9,
  Equality: 10,
  And: 11,
  Xor: 12,
  Or: 13,
  LogicalAnd: 14,
  LogicalOr: 15,
  Conditional: 16,
  Assignment: 17,
  Comma: 18,
} as const;

export interface FunctionNode {
  readonly kind: "function";
  /** Absent for a function type. */
  readonly name?: Node;
  readonly returnType?: Node;
  readonly parameters: readonly Node[];
  /** Qualifiers, exception specification and constraints. */
  readonly suffix: readonly Part[];
}

export interface ClosureNode {
  readonly kind: "closure";
  /** Empty for the first lambda of its scope and signature, then 0, 1 and so on. */
  readonly discriminator: string;
  readonly declarator: readonly Part[];
  readonly parameters: readonly Node[];
}

/** A template parameter in the type of a conversion operator, which precedes its argument. */
export interface ForwardNode {
  readonly kind: "forward";
  readonly index: number;
  target?: Node;
}

export type Node =
  | { readonly kind: "identifier" | "builtin" | "literal"; readonly text: string }
  | { readonly kind: "nested"; readonly scope: Node; readonly name: Node }
  | { readonly kind: "template"; readonly name: Node; readonly arguments: readonly Node[] }
  /** A name with an ABI tag or a module. */
  | { readonly kind: "tagged"; readonly name: Node; readonly tag: string }
  | FunctionNode
  | ClosureNode
  | ForwardNode
  | { readonly kind: "pointer"; readonly pointee: Node; readonly sigil: "*" | "&" | "&&"; readonly owner?: Node }
  | { readonly kind: "qualified"; readonly type: Node; readonly qualifiers: string }
  | { readonly kind: "array"; readonly element: Node; readonly dimension: Part }
  /** `list` prints all its elements; `pack` prints the one that the enclosing `expansion` selects. */
  | { readonly kind: "list" | "pack"; readonly elements: readonly Node[] }
  | { readonly kind: "expansion"; readonly pattern: Node }
  /** `content` in parentheses if its precedence is `threshold` or looser. */
  | { readonly kind: "operand"; readonly content: Node; readonly threshold: number }
  | { readonly kind: "brackets"; readonly pair: "()" | "[]" | "<>" | "{}"; readonly content: Part }
  /** Expressions and special names. `hasGreaterThan` requires parentheses inside a template argument list. */
  | {
      readonly kind: "sequence";
      readonly parts: readonly Part[];
      readonly precedence: number;
      readonly hasGreaterThan?: boolean;
    };

export type Part = Node | string;

export const createIdentifier = (text: string): Node => ({ kind: "identifier", text });
export const createLiteral = (text: string): Node => ({ kind: "literal", text });
export const createNested = (scope: Node | undefined, name: Node): Node =>
  scope ? { kind: "nested", scope, name } : name;
export const createList = (elements: readonly Node[]): Node => ({ kind: "list", elements });
export const createOperand = (content: Node, threshold: number): Node => ({ kind: "operand", content, threshold });
export const createExpansion = (pattern: Node): Node => ({ kind: "expansion", pattern });

export function createSequence(parts: readonly Part[], precedence: number = Precedence.Primary): Node {
  return { kind: "sequence", parts, precedence };
}

export function createBrackets(content: Part, pair: "()" | "[]" | "<>" | "{}" = "()"): Node {
  return { kind: "brackets", pair, content };
}

/** Returns the last component of `name`, without template arguments and tags. */
export function getLastComponent(name: Node): Node {
  let component = name;
  while (component.kind === "nested" || component.kind === "template" || component.kind === "tagged") {
    component = component.name;
  }
  return component;
}

/** Thrown for a symbol that is malformed or exceeds a limit. Not an `Error`, whose stack trace is costly to capture. */
export const INVALID_NAME = Symbol("invalid mangled name");

/** The maximum recursion depth of the parser and the printer. */
export const MAX_DEPTH = 400;

/** Returns undefined if `compute` throws `INVALID_NAME`. */
export function catchInvalidName<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (error === INVALID_NAME) return undefined;
    throw error;
  }
}
