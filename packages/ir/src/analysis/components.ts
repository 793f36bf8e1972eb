import { getElement } from "../support/errors.ts";

export interface Sccs {
  /** The nodes of each SCC. SCCs are in reverse topological order (bottom-up for a call graph). */
  readonly members: readonly (readonly number[])[];
  /** Maps a node to the index of its SCC in `members`. */
  readonly sccIndices: Int32Array;
}

/** Tarjan's strongly connected components of nodes 0 to `count - 1`, with an explicit stack for deep graphs. */
export function findSccs(count: number, getSuccessors: (node: number) => ArrayLike<number>): Sccs {
  const members: number[][] = [];
  const sccIndices = new Int32Array(count).fill(-1);
  const order = new Int32Array(count);
  const lowLinks = new Int32Array(count);
  const sccStack: number[] = [];
  const path: { node: number; successors: ArrayLike<number>; next: number }[] = [];
  let visited = 0;

  const visitNode = (node: number): void => {
    order[node] = lowLinks[node] = ++visited;
    sccStack.push(node);
    path.push({ node, successors: getSuccessors(node), next: 0 });
  };

  for (let root = 0; root < count; root++) {
    if (order[root] === 0) visitNode(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const { node, successors } = step;
      if (step.next < successors.length) {
        const successor = successors[step.next++] as number;
        if (order[successor] === 0) visitNode(successor);
        else if (sccIndices[successor] === -1)
          lowLinks[node] = Math.min(getElement(lowLinks, node), getElement(order, successor));
        continue;
      }
      path.pop();
      const parent = path.at(-1)?.node;
      if (parent !== undefined) lowLinks[parent] = Math.min(getElement(lowLinks, parent), getElement(lowLinks, node));
      if (lowLinks[node] !== order[node]) continue;
      const component = sccStack.splice(sccStack.lastIndexOf(node));
      for (const member of component) sccIndices[member] = members.length;
      members.push(component);
    }
  }
  return { members, sccIndices };
}
