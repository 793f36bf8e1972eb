// EliminateAvailableExternallyPass: converts each ThinLTO import to a declaration or to a local copy.
import { createHash } from "node:crypto";
import {
  BodyEditor,
  type ConstantId,
  createLazy,
  getComdat,
  getReferencedSymbols,
  getReferences,
  type Global,
  type Instruction,
  isDeclaration,
  type Module,
  type Pass,
  toDeclaration,
  type Value,
  withBody,
  withLinkage,
} from "@lto-sim/ir";
import type { LocalCopyOptions } from "../analysis/target-tuning.ts";
import { createModulePass } from "../utils/module-pass.ts";
import { getCalleesMetadata, setCalleesMetadata } from "./called-value-propagation.ts";

const LOCAL_COPY_SUFFIX = ".__uniq";

export function isLocalCopy(copy: Global, original: Global): boolean {
  return copy.name.startsWith(original.name + LOCAL_COPY_SUFFIX);
}

/** getUniqueModuleId: a hash of the names that only this module can define. */
function getUniqueModuleId(module: Module): string {
  const names = [...module.functions(), ...module.variables(), ...module.aliases()]
    .filter((global) => global.linkage === "external" && !isDeclaration(global) && !getComdat(global))
    .filter(({ name }) => !name.startsWith("llvm."))
    .map(({ name }) => `${name}\0`);
  return names.length === 0 ? "" : `.${createHash("md5").update(names.join(""), "latin1").digest("hex")}`;
}

function collectCallOperands(module: Module): Set<Value> {
  const bodies = module.getDefinedFunctions().map((fn) => fn.body());
  return new Set(bodies.flatMap((body) => getReferences(body).calls.flatMap((call) => body.getOperands(call))));
}

/** LLVM renames the function and creates a new declaration for non-call uses, so `!callees` also refers to the copy. */
function redirectCalls(module: Module, copies: ReadonlyMap<Value, ConstantId>): void {
  for (const fn of module.getDefinedFunctions()) {
    const body = fn.body();
    const getListedAddresses = (call: Instruction) =>
      getCalleesMetadata(module, body, call).map((callee) => module.getAddress(callee));
    const isCopied = (value: Value): boolean => copies.has(value);
    const calls = getReferences(body).calls.filter(
      (call) => body.getOperands(call).some(isCopied) || getListedAddresses(call).some(isCopied),
    );
    if (calls.length === 0) continue;
    const editor = new BodyEditor(body);
    for (const call of calls) {
      editor.setOperands(
        call,
        body.getOperands(call).map((operand) => copies.get(operand) ?? operand),
      );
      const listed = getListedAddresses(call).map((address) => copies.get(address) ?? address);
      if (listed.length > 0) setCalleesMetadata(editor, call, listed);
    }
    module.set(withBody(fn, editor.finish()));
  }
}

function eliminateImportedDefinitions(
  module: Module,
  { copiesFunctions, variableAddressSpace }: LocalCopyOptions,
): boolean {
  const isImported = ({ linkage }: Global): boolean => linkage === "available_externally";
  const [variables, functions] = [module.variables().filter(isImported), module.functions().filter(isImported)];
  if (variables.length + functions.length === 0) return false;
  const { types, symbols } = module.context;
  const suffix = LOCAL_COPY_SUFFIX + getUniqueModuleId(module);
  const makeLocalCopy = (global: Global): Global => withLinkage({ ...global, name: global.name + suffix }, "internal");

  const getUsedSymbols = createLazy(
    () => new Set([...module.globals()].flatMap((global) => getReferencedSymbols(module, global))),
  );
  for (const variable of variables) {
    const isCopied = variable.addressSpace === variableAddressSpace && getUsedSymbols().has(variable.symbol);
    module.set(isCopied ? makeLocalCopy(variable) : toDeclaration(variable, types));
  }
  // Only call operands use a function's copy, as callee or argument: its address should be equal in every module.
  const callOperands = copiesFunctions && functions.length > 0 ? collectCallOperands(module) : undefined;
  const copies = new Map<Value, ConstantId>();
  for (const fn of functions) {
    module.set(toDeclaration(fn, types));
    if (!callOperands?.has(module.getAddress(fn))) continue;
    copies.set(
      module.getAddress(fn),
      module.getAddress(module.set(makeLocalCopy({ ...fn, symbol: symbols.createUnique() }))),
    );
  }
  if (copies.size > 0) redirectCalls(module, copies);
  return true;
}

export function createElimAvailExternPass(copies: LocalCopyOptions): Pass {
  return createModulePass("elim-avail-extern", "EliminateAvailableExternallyPass", (module) =>
    eliminateImportedDefinitions(module, copies),
  );
}
