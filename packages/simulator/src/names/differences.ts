// Finds the few template arguments or parameters that distinguish names with the same label.
import { getElement } from "@lto-sim/ir";
import {
  formatTemplateKey,
  isNamed,
  listComponents,
  listOperands,
  listTemplateArguments,
  printUnqualified,
} from "./components.ts";
import type { Node } from "./itanium/nodes.ts";
import { formatBareLabel, truncateLabel } from "./labels.ts";

const MAX_DETAIL_LENGTH = 40;
const MAX_TOKENS = 2000;

interface Token {
  /** Equal for the tokens of two names that do not differ at this position. */
  readonly key: string;
  /** Without `isQualified`, a lambda is named after the function that defines it. */
  readonly format: (isQualified?: boolean) => string;
  /** True for `Schedule` in `Schedule<Static>`, which a detail `Static` makes redundant. */
  readonly hasOneArgument?: boolean;
}

/** Closes each list, so that the tokens of two names stay aligned up to their first difference. */
const END: Token = { key: "", format: () => "" };

function createToken(node: Node): { token: Token; children: readonly Node[] } {
  if (!isNamed(node)) {
    const children = listOperands(node);
    const key = printUnqualified(node, MAX_DETAIL_LENGTH) ?? node.kind;
    const isList = node.kind === "list" || node.kind === "pack" || key === node.kind;
    return { token: isList ? END : { key, format: () => key }, children };
  }
  const components = listComponents(node);
  const format = (isQualified = false): string => {
    const shown = isQualified ? components.slice(-2) : components.filter(({ isLambda }) => !isLambda).slice(-1);
    return truncateLabel(formatBareLabel(shown), MAX_DETAIL_LENGTH);
  };
  const parameters = components.flatMap((component) => component.parameters ?? []);
  const children = [...listTemplateArguments(components), ...parameters];
  return { token: { key: formatTemplateKey(components), format, hasOneArgument: children.length === 1 }, children };
}

/** Yields the tokens of `roots` in preorder. A node that occurs again is not expanded. */
function* generateTokens(roots: readonly Node[]): Generator<Token, undefined> {
  const pending: (Node | undefined)[] = roots.toReversed();
  const visited = new Set<Node>();
  for (let count = 0; pending.length > 0 && count < MAX_TOKENS; count++) {
    const node = pending.pop();
    if (!node) {
      yield END;
      continue;
    }
    const { token, children } = createToken(node);
    yield token;
    if (children.length === 0 || visited.has(node)) continue;
    visited.add(node);
    pending.push(undefined);
    for (const child of children.toReversed()) pending.push(child);
  }
}

/**
 * `names` holds the trees of each name, most significant first. Returns for each name the tokens at which it branches
 * off from the others.
 */
export function findDifferences(names: readonly (readonly Node[])[]): string[][] {
  const members = names.map((roots) => ({
    tokens: generateTokens(roots),
    token: END,
    details: [] as string[],
    isLastDetailRedundant: false,
  }));
  const groups = [members];
  for (let group; (group = groups.pop());) {
    if (group.length < 2) continue;
    const unfinished = group.filter((member) => {
      const { value } = member.tokens.next();
      member.token = value ?? END;
      return value !== undefined;
    });
    const branches = Map.groupBy(unfinished, ({ token }) => token.key);
    const labels =
      branches.size > 1 ? Array.from(branches.values(), (branch) => getElement(branch, 0).token.format()) : [];
    const isAmbiguous = new Set(labels).size < labels.length;
    for (const branch of branches.values()) {
      const detail = branches.size > 1 ? getElement(branch, 0).token.format(isAmbiguous) : "";
      for (const member of branch) {
        if (detail !== "" && member.isLastDetailRedundant) member.details.pop();
        if (detail !== "") member.details.push(detail);
        member.isLastDetailRedundant = detail !== "" && member.token.hasOneArgument === true;
      }
      groups.push(branch);
    }
  }
  return members.map(({ details }) => details);
}
