// Finds what has one meaning for the whole program, and therefore keeps its users in one group.
import {
  type DefinedFunction,
  getReferences,
  type Global,
  isConstant,
  isDefinedFunction,
  isInterposable,
  isDeclarationForLinker,
  isKernel,
  isWeakForLinker,
  toText,
} from "@lto-sim/ir";
import { buildUseGraph, describeVariable, isLdsVariable } from "@lto-sim/lds-pass";
import { type GroupingConstraint, type ProgramGraph, resolveAlias } from "@lto-sim/partitioner";
import type { OpenMpRuntime } from "./openmp-runtime.ts";

const STRUCTOR_LISTS = ["llvm.global_ctors", "llvm.global_dtors"];
const CALL_INSTRUCTION = /\bs_(swap|set)_?pc_|\bs_call_/;

const getName = (global: Global): string => toText(global.name);
const isDeviceFunction = (global: Global | undefined): global is DefinedFunction =>
  isDefinedFunction(global) && !isKernel(global);
const getLiveFunctions = (graph: ProgramGraph): DefinedFunction[] => [...graph.live].filter(isDefinedFunction);

function hasIndirectCall(fn: DefinedFunction): boolean {
  const body = fn.body();
  return getReferences(body).unnamedCalls.some((call) => {
    const callee = body.callee(call);
    const constant = isConstant(callee) ? body.context.constants.get(callee) : undefined;
    return constant?.kind !== "asm" || CALL_INSTRUCTION.test(constant.text);
  });
}

/** Maps each function to the globals in which its address can outlive a launch or be compared. */
function findAddressUsers(graph: ProgramGraph, runtime: OpenMpRuntime): Map<Global, Global[]> {
  const { module } = graph;
  const roots = new Set(graph.roots);
  const addressUsers = new Map<Global, Global[]>();
  for (const user of graph.live) {
    if (user.kind === "alias" && !roots.has(user)) continue;
    const addressed = isDefinedFunction(user)
      ? Array.from(runtime.findEscapingAddresses(user), (symbol) => module.get(symbol))
      : graph.getDependencies(user);
    for (const global of addressed) {
      const target = global?.kind === "alias" ? resolveAlias(module, global).target : global;
      if (isDeviceFunction(target)) addressUsers.getOrInsertComputed(target, () => []).push(user);
    }
  }
  return addressUsers;
}

/**
 * A function has one address. A kernel with an indirect call is compiled with every possible target, because its
 * register count and its LDS tables cover only its own module.
 */
function* findAddressConstraints(graph: ProgramGraph, runtime: OpenMpRuntime): Generator<GroupingConstraint> {
  const addressUsers = findAddressUsers(graph, runtime);
  for (const [fn, users] of addressUsers) {
    yield { reason: `they use the address of ${getName(fn)}`, reached: users, roots: [fn] };
  }
  const callers = [
    ...getLiveFunctions(graph).filter((fn) => !runtime.contains(fn) && hasIndirectCall(fn)),
    // Code generation adds a kernel that calls the elements of each list.
    ...STRUCTOR_LISTS.flatMap((name) => graph.module.getByName(name) ?? []),
  ];
  const exported = graph.roots.filter(isDeviceFunction);
  if (callers[0] && addressUsers.size + exported.length > 0) {
    const reached = [...callers, ...[...addressUsers.values()].flat()];
    yield { reason: `${getName(callers[0])} makes an indirect call`, reached, roots: exported };
  }
}

/** Returns why a copy of `global` would differ from it. */
function describeNonCopyable(graph: ProgramGraph, global: Global, isOpenMp: boolean): string | undefined {
  const users = graph.getUsers(global);
  if (users.length === 0) return undefined;
  if (isKernel(global)) return "is a kernel";
  if (global.kind === "variable") {
    const isEnvironment = global.name.endsWith("_kernel_environment") && (users.length > 1 || !isKernel(users[0]));
    return isEnvironment ? "OpenMPOpt rewrites" : undefined;
  }
  // LLVM derives no attributes from a weak body, and so passes other hidden arguments. OpenMPOpt makes local copies itself.
  const isWeak = isOpenMp ? isInterposable(global) && global.visibility === "default" : isWeakForLinker(global);
  return isWeak && !isDeclarationForLinker(global) ? "is weak and exported" : undefined;
}

function* findNonCopyableConstraints(graph: ProgramGraph, isOpenMp: boolean): Generator<GroupingConstraint> {
  for (const global of graph.live) {
    const aliasee = global.kind === "alias" ? resolveAlias(graph.module, global).target : undefined;
    if (aliasee && !isDeviceFunction(aliasee)) {
      yield { reason: `they use ${getName(aliasee)}, which has an alias`, reached: [aliasee] };
    }
    const cause = describeNonCopyable(graph, global, isOpenMp);
    if (cause) yield { reason: `they use ${getName(global)}, which ${cause}`, reached: [global] };
  }
}

/** Returns the functions whose `printf` calls code generation binds to format numbers, which are per module. */
export function findPrintfCallers(graph: ProgramGraph): readonly Global[] {
  const printf = graph.module.getByName("printf");
  if (!printf || isDefinedFunction(printf)) return [];
  return getLiveFunctions(graph).filter((fn) => getReferences(fn.body()).symbols.includes(printf.symbol));
}

function* findPrintfConstraints(graph: ProgramGraph): Generator<GroupingConstraint> {
  const reached = findPrintfCallers(graph);
  const allocator = graph.module.getByName("__printf_alloc");
  if (reached.length > 0) yield { reason: "they call printf", reached, roots: allocator ? [allocator] : [] };
}

const SEVERAL_KERNELS = "several";

/** Maps each global that a kernel reaches to that kernel, or to `SEVERAL_KERNELS`. */
function findReachingKernels(graph: ProgramGraph): Map<Global, Global | typeof SEVERAL_KERNELS> {
  const kernels = graph.roots.filter(isKernel);
  const reaching = new Map<Global, Global | typeof SEVERAL_KERNELS>(kernels.map((kernel) => [kernel, kernel]));
  for (let user = kernels.pop(); user; user = kernels.pop()) {
    const kernel = reaching.get(user) as Global;
    for (const global of graph.getDependencies(user)) {
      const previous = reaching.get(global);
      if (previous === kernel || previous === SEVERAL_KERNELS) continue;
      reaching.set(global, previous ? SEVERAL_KERNELS : kernel);
      kernels.push(global);
    }
  }
  return reaching;
}

/**
 * LowerModuleLDS chooses one layout for all variables that several kernels reach through calls, and gives a kernel with
 * an unknown call the variables of every address-taken function. Those kernels get the whole program's sizes only if
 * they are lowered together.
 */
function* findLdsLayoutConstraints(graph: ProgramGraph): Generator<GroupingConstraint> {
  const { module } = graph;
  const variables = module.variables().filter(isLdsVariable);
  const described = new Map(variables.map((variable) => [variable.symbol, describeVariable(module, variable)]));
  const functions = buildUseGraph(module, described).functions.filter(({ fn }) => graph.live.has(fn));
  const uses = functions.flatMap(({ fn, variables }) =>
    isKernel(fn) ? [] : variables.map((variable) => ({ fn, variable })),
  );
  if (uses.length === 0) return;

  const ldsUsers = graph.findUsers(uses.map(({ fn }) => fn));
  const targets = functions.filter(({ fn, addressTakers }) => addressTakers.length > 0 && ldsUsers.has(fn));
  const unknownCallers = targets.length > 0 ? functions.filter(({ unknownCall }) => unknownCall) : [];
  const fromTargets = graph.findDependencies(targets.map(({ fn }) => fn));
  const reachingKernels = findReachingKernels(graph);
  const sharedUses = [...Map.groupBy(uses, ({ variable }) => variable).values()]
    .filter((users) => {
      const kernels = new Set(
        users.flatMap(({ fn }) => (fromTargets.has(fn) ? SEVERAL_KERNELS : (reachingKernels.get(fn) ?? []))),
      );
      return kernels.size > 1 || kernels.has(SEVERAL_KERNELS);
    })
    .flat();
  // Dynamic variables alone have no layout.
  const subject = sharedUses.find(({ fn, variable }) => !variable.dynamic || fromTargets.has(fn));
  if (!subject) return;
  const reason = `they reach LDS such as ${toText(subject.variable.name)} through calls, and share its layout`;
  yield { reason, reached: [...sharedUses, ...unknownCallers].map(({ fn }) => fn) };
}

/** Without a kernel that calls it, the LDS accesses of an exported function would be compiled to traps. */
function* findExportedLdsUserConstraints(graph: ProgramGraph): Generator<GroupingConstraint> {
  const ldsUsers = graph.findUsers(
    getLiveFunctions(graph).filter((fn) =>
      getReferences(fn.body()).addressed.some((symbol) => isLdsVariable(graph.module.get(symbol))),
    ),
  );
  for (const fn of graph.roots) {
    const kernel = isDeviceFunction(fn) && ldsUsers.has(fn) && graph.findUsers([fn]).values().find(isKernel);
    if (kernel) yield { reason: `the exported function ${getName(fn)} uses LDS`, reached: [], roots: [fn, kernel] };
  }
}

/** `isOpenMp` permits other LDS sizes than the whole program's, since every kernel reaches the runtime's state. */
export function findConstraints(graph: ProgramGraph, runtime: OpenMpRuntime, isOpenMp: boolean): GroupingConstraint[] {
  return [
    ...findAddressConstraints(graph, runtime),
    ...findNonCopyableConstraints(graph, isOpenMp),
    ...(isOpenMp ? [] : findPrintfConstraints(graph)),
    ...(isOpenMp ? [] : findLdsLayoutConstraints(graph)),
    ...findExportedLdsUserConstraints(graph),
  ];
}
