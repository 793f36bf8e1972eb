// Lists every function and variable that a report on a link can name, with the references between them.
import { buildWorkload, type SlowdownCause } from "@lto-sim/amdgpu-target";
import {
  getReferencedSymbols,
  type Global,
  isDeclarationForLinker,
  isKernel,
  isUsedList,
  type Module,
  toText,
} from "@lto-sim/ir";
import { UNOPTIMIZED_MODULE } from "@lto-sim/lto-driver";
import type { VariableOrigin } from "../model/report.ts";
import { listCompiledFunctions } from "../model/compiled-functions.ts";
import { SourceIndex } from "../model/source-index.ts";
import { createNameTable, type DisplayName, type NamedSymbol } from "../names/display-names.ts";
import type { Simulation } from "../simulate/simulate.ts";

export interface LinkSymbol extends NamedSymbol, DisplayName {
  readonly kind: "kernel" | "function" | "variable";
  readonly origin?: VariableOrigin;
  /** The predicted time of code generation, and its largest part. Absent if no code is generated for the symbol. */
  readonly seconds?: number;
  readonly cause?: SlowdownCause;
  /** The symbols that reference it before or after optimization. */
  readonly users: readonly string[];
}

export interface SymbolRecord {
  readonly symbol: LinkSymbol;
  /** The last definition in the link, or else a declaration. Absent for what code generation creates. */
  readonly source?: { readonly global: Global; readonly module: Module };
}

interface Draft extends Pick<LinkSymbol, "name" | "file" | "kind">, Pick<SymbolRecord, "source"> {
  readonly users: Set<string>;
  cost?: Required<Pick<LinkSymbol, "seconds" | "cause">>;
}

function listModules({ link }: Simulation): Module[] {
  const optimized = [...(link.optimized ? [link.optimized] : []), ...link.thinModules];
  const unoptimized = link.thinModules.flatMap((module) => module.passRecords.get(UNOPTIMIZED_MODULE));
  return [...(link.merged ? [link.merged] : []), ...unoptimized, ...optimized];
}

function collectGlobals(modules: readonly Module[]): Map<string, Draft> {
  const drafts = new Map<string, Draft>();
  for (const module of modules) {
    const globals = [...module.globals()].filter((global) => global.name !== "" && !isUsedList(global));
    for (const global of globals) {
      const name = toText(global.name);
      const previous = drafts.get(name);
      if (previous && isDeclarationForLinker(global)) continue;
      const kind = isKernel(global) ? "kernel" : global.kind === "variable" ? "variable" : "function";
      drafts.set(name, {
        name,
        file: global.file,
        kind,
        source: { global, module },
        users: previous?.users ?? new Set(),
      });
    }
    for (const user of globals) {
      for (const symbol of getReferencedSymbols(module, user))
        drafts.get(toText(module.get(symbol)?.name ?? ""))?.users.add(toText(user.name));
    }
  }
  return drafts;
}

/** Returns the records by symbol name. Kernels and compiled functions have the display names of `link` and `bench`. */
export function indexSymbols(simulation: Simulation): Map<string, SymbolRecord> {
  const { link, report, configuration } = simulation;
  const drafts = collectGlobals(listModules(simulation));
  const getDraft = ({ name, file }: NamedSymbol, kind: LinkSymbol["kind"]): Draft =>
    drafts.getOrInsertComputed(name, () => ({ name, file, kind, users: new Set() }));
  for (const kernel of report.kernels) {
    getDraft(kernel, "kernel");
    for (const variable of kernel.variables) {
      const draft = getDraft(variable, "variable");
      if (!draft.source) draft.users.add(kernel.name);
    }
  }
  const compiled = listCompiledFunctions(buildWorkload(link, configuration));
  for (const fn of compiled) {
    const draft = getDraft(fn, fn.isKernel ? "kernel" : "function");
    if (fn.seconds > 0) draft.cost = { seconds: (draft.cost?.seconds ?? 0) + fn.seconds, cause: fn.cause };
  }

  const getNames = createNameTable(report.kernels, compiled, [...drafts.values()]);
  const sources = new SourceIndex(link);
  const createRecord = ({ source, users, cost, ...draft }: Draft): SymbolRecord => {
    const origin = source && sources.getOrigin(source.global);
    const symbol = { ...draft, ...getNames(draft.name), ...(origin && { origin }), ...cost, users: [...users] };
    return { symbol, source };
  };
  return new Map(drafts.values().map((draft) => [draft.name, createRecord(draft)]));
}
