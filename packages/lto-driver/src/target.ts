import type { Global, Module, PassRun, SymbolId } from "@lto-sim/ir";
import type { OptimizerTuning } from "@lto-sim/optimizer";
import type { Splitter } from "@lto-sim/partitioner";
import type { PassRegistry } from "./pass-manager.ts";

/** The driver's interface to a target. `MachineCode` is the target's output for one partition. */
export interface Target<MachineCode> {
  readonly passes: PassRegistry;
  readonly tuning: OptimizerTuning;
  readonly splitter: Splitter;
  /** Applies the upgrades that LLVM's reader makes when it parses a whole module: a partition or a ThinLTO input. */
  readonly applyReaderUpgrades: (module: Module) => Module;
  /** Runs after the codegen passes. `emitted` holds the definitions that the object contains. */
  emit(module: Module, emitted: ReadonlySet<SymbolId>, run: PassRun): MachineCode;
  /** False for a declaration that codegen or the linker resolves. */
  readonly needsDefinition: (declaration: Global) => boolean;
  /** False if `user` references `symbol` only in code that codegen drops. */
  readonly isRelocated: (user: Global, symbol: SymbolId) => boolean;
}
