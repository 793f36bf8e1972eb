import {
  type Diagnostic,
  findAddressTaken,
  getElement,
  getReferencedSymbols,
  getReferences,
  type GlobalFunction,
  isDefinedFunction,
  isKernel,
  isLocal,
  type Module,
  type SymbolId,
  withAttachment,
  withBody,
  withFunctionAttribute,
  withoutFunctionAttribute,
} from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile } from "../analysis/diagnostics.ts";
import type { LdsOptions } from "../analysis/options.ts";
import type { LoweringPlan } from "../analysis/plan.ts";
import type { FunctionUses, UseGraph } from "../analysis/uses.ts";
import { LDS_SIZE_ATTRIBUTE, type LdsVariable } from "../analysis/variables.ts";
import { type ExpandableConstants, expandConstants, findExpandableConstants } from "./expand-constants.ts";
import { FunctionRewriter } from "./functions.ts";
import { addLoweredGlobals } from "./globals.ts";
import { InsertOnlyBodyEditor } from "./insert-only-body-editor.ts";
import { type Site, SiteFinder } from "./sites.ts";

function updateFunction(module: Module, symbol: SymbolId, change: (fn: GlobalFunction) => GlobalFunction): void {
  const fn = module.get(symbol);
  if (fn?.kind === "function") module.set(change(fn));
}

/** assignLDSKernelIDToEachKernel */
function assignKernelIds(module: Module, plan: LoweringPlan): void {
  const { metadata, constants } = module.context;
  for (const [id, frame] of plan.numberedKernels.entries()) {
    const kernel = module.get(frame.kernel);
    if (!isDefinedFunction(kernel)) continue;
    const node = metadata.tuple([metadata.constant(constants.i32(id))]);
    const attachments = withAttachment(kernel.body().attachments, "llvm.amdgcn.lds.kernel.id", node);
    module.set(withBody(kernel, kernel.body().with({ attachments })));
  }
}

/**
 * The attribute's second value is the maximum size: nothing can be allocated after dynamic LDS with a fixed address.
 */
function recordFrameSizes(module: Module, plan: LoweringPlan): void {
  for (const { kernel, size, dynamicVariables } of plan.frames.values()) {
    if (size === 0) continue;
    const value = dynamicVariables.length > 0 ? `${size},${size}` : `${size}`;
    updateFunction(module, kernel, (fn) => ({
      ...fn,
      attributes: withFunctionAttribute(fn.attributes, { kind: "string", name: LDS_SIZE_ATTRIBUTE, value }),
    }));
  }
}

/** removeFnAttrFromReachable: every function that a numbered kernel may call must receive the kernel id. */
function removeNoKernelIdAttributes(module: Module, uses: UseGraph, plan: LoweringPlan, options: LdsOptions): void {
  const kernels = plan.numberedKernels.filter(({ usesTable }) => usesTable || options.ldsDynamicNeedsKernelId);
  const reached = new Set(kernels.map(({ kernel }) => kernel));
  let callsUnknown = false;
  for (const symbol of reached) {
    const index = uses.indexBySymbol.get(symbol);
    if (index === undefined) continue;
    const { fn, unknownCall } = getElement(uses.functions, index);
    callsUnknown ||= unknownCall !== undefined;
    for (const call of getReferences(fn.body()).calls) reached.add(fn.body().getCalleeSymbol(call) ?? symbol);
  }
  if (callsUnknown) {
    const taken = findAddressTaken(module);
    for (const fn of module.functions()) {
      if (!isKernel(fn) && (!isLocal(fn) || taken.has(fn.symbol))) reached.add(fn.symbol);
    }
  }
  for (const symbol of reached) {
    updateFunction(module, symbol, (fn) => ({
      ...fn,
      attributes: withoutFunctionAttribute(fn.attributes, "amdgpu-no-lds-kernel-id"),
    }));
  }
}

export function deleteUnusedGlobals(module: Module, candidates: Iterable<SymbolId>): void {
  const unused = new Set(candidates);
  for (const global of module.globals())
    for (const symbol of getReferencedSymbols(module, global)) unused.delete(symbol);
  for (const symbol of unused) module.delete(symbol);
}

function diagnoseBrokenPhi({ fn, variables }: FunctionUses, { verified }: LdsOptions): Diagnostic {
  const cause =
    `LDS lowering writes invalid IR for a phi in ${formatNameAndFile(fn)} ` +
    "that takes the address of an LDS variable from the entry block, or twice from one block";
  const outcome = verified
    ? { message: `Broken module found, compilation aborted! ${cause}` }
    : { message: `${cause}. Codegen does not verify it, and the address is undefined`, silent: true };
  return createDiagnostic([fn, ...variables], { code: "lds-broken-module", ...outcome });
}

function findSites(
  module: Module,
  variables: ReadonlyMap<SymbolId, LdsVariable>,
  users: readonly FunctionUses[],
): { getSites: (user: FunctionUses) => Site[]; expandable: ExpandableConstants } {
  const finder = new SiteFinder(module.context.constants, (symbol) => variables.has(symbol));
  const getSites = (user: FunctionUses): Site[] => (user.variables.length > 0 ? finder.findSites(user.fn.body()) : []);
  // Computing the sites twice is cheaper than keeping those of all functions in memory.
  function* iterateSites(): Generator<Site[]> {
    for (const user of users) yield getSites(user);
  }
  return { getSites, expandable: findExpandableConstants(module, variables.keys(), iterateSites()) };
}

/** eliminateConstantExprUsesOfLDSFromAllInstructions */
export function expandConstantsOnly(
  module: Module,
  variables: ReadonlyMap<SymbolId, LdsVariable>,
  uses: UseGraph,
  options: LdsOptions,
): void {
  const users = uses.functions.filter((user) => user.variables.length > 0);
  const { getSites, expandable } = findSites(module, variables, users);
  for (const user of users) {
    const { fn } = user;
    const sites = getSites(user);
    if (!sites.some(({ constant }) => expandable.has(constant))) continue;
    const editor = new InsertOnlyBodyEditor(fn.body());
    expandConstants(editor, sites, expandable, options.ldsSharesExpandedConstants);
    module.set(withBody(fn, editor.finish().body));
  }
}

/** Applies `plan` to `module`. `error` is set if LLVM would produce invalid IR. */
export function rewriteModule(
  module: Module,
  variables: ReadonlyMap<SymbolId, LdsVariable>,
  uses: UseGraph,
  plan: LoweringPlan,
  options: LdsOptions,
): { created: Set<SymbolId>; error: Diagnostic | undefined } {
  const users = uses.functions.filter((user) => user.variables.length > 0 || plan.frames.has(user.fn.symbol));
  const { getSites, expandable } = findSites(module, variables, users);
  const globals = addLoweredGlobals(module, plan, options);

  const rewriter = new FunctionRewriter(module, plan, globals, expandable, options);
  let error: Diagnostic | undefined;
  for (const user of users) {
    const { body, brokenPhi } = rewriter.rewriteFunction(user.fn, user.variables, getSites(user));
    module.set(withBody(user.fn, body));
    if (brokenPhi) error ??= diagnoseBrokenPhi(user, options);
  }

  // Consumers read kernel ids from `plan`, so the module only needs them for emitted IR.
  if (module.preservesFullIr) {
    assignKernelIds(module, plan);
    removeNoKernelIdAttributes(module, uses, plan, options);
  }
  recordFrameSizes(module, plan);
  deleteUnusedGlobals(module, variables.keys());
  const created = [...globals.structs.values(), ...globals.dynamicStarts.values()];
  return { created: new Set(created.map(({ symbol }) => symbol)), error };
}
