// Frameworks launch user code through kernel templates, as in `launch<Loop<UserFunctor, Policy>>`. The subject of such
// a kernel is the lambda or functor in its template arguments. No framework is known by name: a functor is found from
// what differs between the instances in the link.
import {
  type Component,
  formatTemplateKey,
  isNamed,
  listComponents,
  listOperands,
  listTemplateArguments,
} from "./components.ts";
import type { Node } from "./itanium/nodes.ts";
import type { ParsedSymbol } from "./symbols.ts";

/** Limits the nesting of lambdas and wrappers that is followed. */
const MAX_NESTING = 16;
/** The standard library's and the compiler's own types are never the subject. */
const RESERVED_NAME = /^(std$|_[_A-Z])/;

/** Returns the first lambda in the template arguments of `name`. */
function findLambdaArgument(name: Node): Node | undefined {
  const pending = listTemplateArguments(listComponents(name)).reverse();
  const visited = new Set<Node>();
  for (let node; (node = pending.pop());) {
    if (node.kind === "builtin" || node.kind === "literal" || visited.has(node)) continue;
    visited.add(node);
    const components = isNamed(node) ? listComponents(node) : undefined;
    if (components?.at(-1)?.isLambda) return node;
    for (const child of (components ? listTemplateArguments(components) : listOperands(node)).toReversed()) {
      pending.push(child);
    }
  }
  return undefined;
}

/** A wrapper's lambda is defined in a function template, whose arguments have the lambda that it calls. */
function findInnermostLambda(kernel: Node): Node | undefined {
  let lambda: Node | undefined;
  for (let level = 0; level < MAX_NESTING; level++) {
    const inner = findLambdaArgument(lambda ?? kernel);
    if (!inner) break;
    lambda = inner;
  }
  return lambda;
}

/** A class in a template argument list. */
interface ClassArgument {
  readonly node: Node;
  readonly key: string;
  /** The outermost scope, or the empty string for a global name. */
  readonly namespace: string;
  /** The classes that occur as this parameter of the enclosing template, in the whole link. */
  readonly alternatives: ReadonlySet<string>;
  readonly children: readonly ClassArgument[];
}

function getNamespace(components: readonly Component[]): string {
  return (components.length > 1 && components[0]?.text) || "";
}

const isPointer = (type: Node): boolean => type.kind === "pointer" && type.sigil === "*";

function stripDeclarators(type: Node): Node {
  let node = type;
  while (node.kind === "pointer" || node.kind === "qualified")
    node = node.kind === "pointer" ? node.pointee : node.type;
  return node;
}

class FunctorFinder {
  /** Keyed by template and parameter index. */
  readonly #alternatives = new Map<string, Set<string>>();
  /** The classes that template arguments point to. They are data, not functors. */
  readonly #dataTypes = new Set<string>();
  readonly #diversities = new Map<ClassArgument, number>();

  /** Records the class arguments of `kernel`, and returns those that can be the object that it runs. */
  addKernel(components: readonly Component[]): ClassArgument[] {
    const parameters = components.at(-1)?.parameters ?? [];
    // A kernel that has buffers among its parameters is an algorithm of its own.
    if (parameters.length > 1 && parameters.some(isPointer)) return [];
    const passed = new Set(parameters.map(stripDeclarators));
    // A launcher without parameters reads the object from constant memory.
    const isPassed = (node: Node): boolean => parameters.length === 0 || passed.has(node);
    return this.#addArguments(components, new Map(), 0, isPassed);
  }

  #recordDataType(type: Node): void {
    if (!isPointer(type)) return;
    const pointee = stripDeclarators(type);
    if (isNamed(pointee)) this.#dataTypes.add(formatTemplateKey(listComponents(pointee)));
  }

  #addArguments(
    parent: readonly Component[],
    visited: Map<Node, ClassArgument[]>,
    depth: number,
    isCandidate: (node: Node) => boolean = () => true,
  ): ClassArgument[] {
    if (depth === MAX_NESTING) return [];
    const parentKey = formatTemplateKey(parent);
    return listTemplateArguments(parent).flatMap((node, index) => {
      this.#recordDataType(node);
      if (!isNamed(node) || node.kind === "function" || !isCandidate(node)) return [];
      const components = listComponents(node);
      const key = formatTemplateKey(components);
      if (RESERVED_NAME.test(components[0]?.text ?? "")) return [];
      const alternatives = this.#alternatives.getOrInsertComputed(`${parentKey} ${index}`, () => new Set()).add(key);
      const children = visited.getOrInsertComputed(node, () => this.#addArguments(components, visited, depth + 1));
      return { node, key, namespace: getNamespace(components), alternatives, children };
    });
  }

  /** Returns the largest number of alternatives of `argument` or of any class within it. */
  #getDiversity(argument: ClassArgument): number {
    return this.#diversities.getOrInsertComputed(argument, () =>
      argument.children.reduce((max, child) => Math.max(max, this.#getDiversity(child)), argument.alternatives.size),
    );
  }

  /**
   * Descends from a launcher in `namespace` into the argument that varies most, until it leaves that namespace.
   * `knownKeys` has the functors of other kernels.
   */
  findFunctor(
    candidates: readonly ClassArgument[],
    namespace: string,
    knownKeys?: ReadonlySet<string | undefined>,
  ): ClassArgument | undefined {
    let functor: ClassArgument | undefined;
    let parent: ClassArgument | undefined;
    let maxCount = 1;
    for (let level = candidates; ;) {
      const isForeign = (argument: ClassArgument): boolean => namespace !== "" && argument.namespace !== namespace;
      const classes = level.filter(({ key }) => !this.#dataTypes.has(key));
      const mostDiverse = classes.toSorted((left, right) => this.#getDiversity(right) - this.#getDiversity(left))[0];
      // Within a wrapper that is known to vary, the first class from another namespace is the user's.
      const next = (functor && classes.find(isForeign)) || mostDiverse;
      if (!next) break;
      const count = next.alternatives.size;
      if (isForeign(next)) return functor || count > 1 ? next : undefined;
      const isWrapped = parent === functor && namespace !== "" && next.children.length > 0;
      // The direct argument of a global template is short enough to show with it, as in `apply<Add>`.
      const isDirect = parent === undefined && namespace === "";
      // In the launcher's own namespace, a class that is no template is a tag or an option.
      const isMoreDiverse = namespace === "" || next.children.length > 0 ? count > (isWrapped ? 1 : maxCount) : false;
      if (!isDirect && (isMoreDiverse || knownKeys?.has(next.key))) functor = next;
      [parent, level, maxCount] = [next, next.children, Math.max(maxCount, count)];
    }
    return functor;
  }
}

/** Returns the lambda or functor that each of `kernels` launches, or undefined for a kernel that is no launcher. */
export function findSubjects(kernels: readonly ParsedSymbol[]): (Node | undefined)[] {
  const finder = new FunctorFinder();
  const analyses = kernels.map(({ tree: kernel, mayHaveLambda }) => {
    const components = listComponents(kernel);
    const lambda = mayHaveLambda ? findInnermostLambda(kernel) : undefined;
    const candidates =
      kernel.kind === "function" && components.at(-1)?.templateArguments ? finder.addKernel(components) : [];
    return { lambda, candidates, namespace: getNamespace(components) };
  });
  const knownKeys = new Set(
    analyses.map(({ candidates, namespace }) => finder.findFunctor(candidates, namespace)?.key),
  );
  return analyses.map(
    ({ lambda, candidates, namespace }) => lambda ?? finder.findFunctor(candidates, namespace, knownKeys)?.node,
  );
}
