import { findAddressTaken, type Global, isLocal, type Module, type SymbolId, withLinkage } from "@lto-sim/ir";

export interface ExternalizeOptions {
  /** Disabled by `-amdgpu-module-splitting-no-externalize-globals`. */
  readonly externalizeGlobals?: boolean;
  /** Disabled by `-amdgpu-module-splitting-no-externalize-address-taken`. */
  readonly externalizeAddressTaken?: boolean;
  /** Whether an alias is defined only beside its target, and not copied to its users. */
  readonly keepsAliasesWithTargets?: boolean;
}

export interface ExternalizedModule {
  readonly module: Module;
  /** Maps each address-taken function to the globals that take its address. */
  readonly addressUsers: ReadonlyMap<SymbolId, readonly Global[]>;
}

/** `externalizeGlobal` in SplitModule.cpp: makes `global` visible to other partitions without exporting it from the link. */
export function externalizeGlobal(module: Module, global: Global): void {
  const visible: Global = isLocal(global) ? { ...withLinkage(global, "external"), visibility: "hidden" } : global;
  module.set(visible.name === "" ? { ...visible, name: module.makeUniqueName("__llvmsplit_unnamed") } : visible);
}

/**
 * The first step of splitAMDGPUModule, on a clone of `source`. Functions that are only called stay local and copyable.
 */
export function externalizeSharedGlobals(source: Module, options: ExternalizeOptions): ExternalizedModule {
  const { externalizeGlobals = true, externalizeAddressTaken = true } = options;
  const module = source.clone();
  const addressUsers = findAddressTaken(source);
  if (externalizeAddressTaken) {
    for (const fn of source.functions()) if (isLocal(fn) && addressUsers.has(fn.symbol)) externalizeGlobal(module, fn);
  }
  if (externalizeGlobals) for (const variable of source.variables()) externalizeGlobal(module, variable);
  if (options.keepsAliasesWithTargets) {
    for (const alias of source.aliases())
      if (alias.kind === "alias" && isLocal(alias)) externalizeGlobal(module, alias);
  }
  return { module, addressUsers };
}
