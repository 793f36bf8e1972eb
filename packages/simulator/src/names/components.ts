// Views a name's tree as a list of scopes, and traverses the types in it.
import { getLastComponent, type Node } from "./itanium/nodes.ts";
import { printTree } from "./itanium/printer.ts";
import { ANONYMOUS_NAMESPACE } from "./itanium/tables.ts";

/** One part of a qualified name. */
export interface Component {
  readonly text: string;
  readonly isLambda: boolean;
  readonly templateArguments?: readonly Node[];
  /** Set for a function and a lambda. */
  readonly parameters?: readonly Node[];
}

const MAX_COMPONENTS = 64;
const MAX_COMPONENT_LENGTH = 200;
/** Clang's name for a lambda that has no linkage. */
const LOCAL_LAMBDA = /^\$_\d+$/;

/** Returns the one-based number of a lambda in its scope, and 0 for any other node. */
function getLambdaNumber(node: Node): number {
  if (node.kind === "closure") return node.discriminator === "" ? 1 : Number(node.discriminator) + 2;
  return node.kind === "identifier" && LOCAL_LAMBDA.test(node.text) ? Number(node.text.slice(2)) + 1 : 0;
}

function createComponent(node: Node, templateArguments?: readonly Node[], parameters?: readonly Node[]): Component {
  const number = getLambdaNumber(node);
  const text =
    number > 0
      ? `lambda ${number}`
      : node.kind === "identifier"
        ? node.text
        : (printUnqualified(node, MAX_COMPONENT_LENGTH) ?? "…");
  return {
    text,
    isLambda: number > 0,
    templateArguments,
    parameters: node.kind === "closure" ? node.parameters : parameters,
  };
}

/** Returns the innermost `MAX_COMPONENTS` components of `name`, outermost first, without anonymous namespaces. */
export function listComponents(name: Node): Component[] {
  const components: Component[] = [];
  const pending = [name];
  let templateArguments: readonly Node[] | undefined;
  let parameters: readonly Node[] | undefined;
  for (let node, count = 0; count < MAX_COMPONENTS && (node = pending.pop());) {
    if (node.kind === "nested") pending.push(node.scope, node.name);
    else if (node.kind === "tagged") pending.push(node.name);
    else if (node.kind === "template") {
      templateArguments = node.arguments;
      pending.push(node.name);
    } else if (node.kind === "function" && node.name) {
      parameters = node.parameters;
      pending.push(node.name);
    } else {
      if (node !== ANONYMOUS_NAMESPACE) components.push(createComponent(node, templateArguments, parameters));
      templateArguments = parameters = undefined;
      count++;
    }
  }
  return components.reverse();
}

/** Whether `node` names a class, an enumeration or a function. */
export function isNamed(node: Node): boolean {
  const { kind } = node.kind === "function" && node.name ? node.name : node;
  return kind === "identifier" || kind === "nested" || kind === "template" || kind === "tagged" || kind === "closure";
}

/** Returns the qualified name without template arguments, which all instances of a template share. */
export function formatTemplateKey(components: readonly Component[]): string {
  return components.map(({ text }) => text).join("::");
}

/** Returns the template arguments of `components`, innermost first, with packs expanded. */
export function listTemplateArguments(components: readonly Component[]): Node[] {
  return components
    .toReversed()
    .flatMap(({ templateArguments = [] }) => templateArguments)
    .flatMap((argument) => (argument.kind === "list" ? argument.elements : argument));
}

/** Returns the types and values that `node`, which must not be named, is composed of. */
export function listOperands(node: Node): readonly Node[] {
  if (node.kind === "pointer") return [node.pointee];
  if (node.kind === "qualified") return [node.type];
  if (node.kind === "array") return [node.element];
  if (node.kind === "expansion") return [node.pattern];
  if (node.kind === "function") return node.parameters;
  return node.kind === "list" || node.kind === "pack" ? node.elements : [];
}

const INTEGER_SUFFIX = /(?<=^-?\d+)u?l*$/;

function dropQualifiers(node: Node): Node | undefined {
  if (node.kind === "literal") return { ...node, text: node.text.replace(INTEGER_SUFFIX, "") };
  const name =
    node.kind === "function" ? node.name : node.kind === "nested" || node.kind === "tagged" ? node : undefined;
  if (!name) return undefined;
  let last = name;
  while (last.kind === "nested") last = last.name;
  const component = getLastComponent(last);
  const short: Node = component.kind === "closure" ? { kind: "identifier", text: "lambda" } : component;
  return last.kind === "template" ? { ...last, name: short } : short;
}

/** Prints `node` without scopes, parameters and integer suffixes. Returns undefined if that exceeds `maxLength`. */
export function printUnqualified(node: Node, maxLength: number): string | undefined {
  return printTree(node, { maxLength, replace: dropQualifiers });
}
