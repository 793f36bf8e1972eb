import { PassRecordKey, type SymbolId } from "@lto-sim/ir";
import type { LdsOptions } from "./analysis/options.ts";
import type { LoweringPlan } from "./analysis/plan.ts";
import type { ReachGraph } from "./analysis/reachability.ts";
import type { UseGraph } from "./analysis/uses.ts";
import type { LdsVariable } from "./analysis/variables.ts";

/** The analyses and the plan of one run of the pass. A run that finds all variables already lowered records nothing. */
export interface Lowering {
  readonly options: LdsOptions;
  readonly uses: UseGraph;
  readonly reach: ReachGraph;
  readonly plan: LoweringPlan;
  /** The structs and `.dynlds` declarations that the run created. */
  readonly created: ReadonlySet<SymbolId>;
  /** LLVM aborts in this run. `plan` is then a best-effort result for the report. */
  readonly aborted: boolean;
}

export const LOWERINGS = new PassRecordKey<Lowering>("LDS lowerings");

export interface SoftwareFrame {
  /** The kernel's only static LDS: the address of its variables in global memory. */
  readonly pointer: LdsVariable;
  readonly dynamicVariables: readonly LdsVariable[];
}

/** The result of AddressSanitizer's LDS lowering, after which LowerModuleLDS has nothing to allocate. */
export interface SoftwareLds {
  /** By kernel. */
  readonly frames: ReadonlyMap<SymbolId, SoftwareFrame>;
  readonly moved: ReadonlySet<SymbolId>;
}

export const SOFTWARE_LDS = new PassRecordKey<SoftwareLds>("software LDS");

/** Recorded by a pass between two lowerings, so that an abort of the second can name the change that caused it. */
export interface CodeChange {
  readonly fn: SymbolId;
  /** Text, such as `always-inline moved the code of f into g`. */
  readonly description: string;
}

export const CODE_CHANGES = new PassRecordKey<CodeChange>("changes between LDS lowerings");
