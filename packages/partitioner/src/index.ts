export { splitBalanced } from "./balanced.ts";
export { splitGenerically } from "./generic.ts";
export { splitGreedily } from "./greedy.ts";
export { buildPartitionModules } from "./partition-modules.ts";
export { splitBySearch } from "./recursive-search.ts";
export type { CostFunction, Group, NonCopyableReason, Split, SplitProposal, Splitter } from "./splitter.ts";
