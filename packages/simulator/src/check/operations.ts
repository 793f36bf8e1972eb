// Reports the operations that codegen rejects, and those that are recognized but not simulated.
import {
  type CodeObject,
  type Configuration,
  getFunctionGpu,
  OperationChecker,
  type SelectedOperation,
  selectOperations,
} from "@lto-sim/amdgpu-target";
import {
  createLazy,
  type DefinedFunction,
  type Diagnostic,
  findInstructionLocation,
  findReachableSymbols,
  getElement,
  type Instruction,
  isDeclaration,
  isKernel,
  type Module,
  type SourceLocation,
  withBody,
} from "@lto-sim/ir";
import { createDiagnostic, formatCallPath, formatGlobalName, formatNameAndFile } from "@lto-sim/lds-pass";
import type { Link } from "@lto-sim/lto-driver";
import type { Survival } from "@lto-sim/optimizer";
import { InputCallPaths } from "./call-paths.ts";
import { MAX_CAUSES } from "./format.ts";
import { listCompiledFunctions } from "./resources.ts";
import { getUsualFix } from "./operation-fixes.ts";

interface Occurrence extends SelectedOperation {
  readonly fn: DefinedFunction;
}

/** Certain errors first. */
const getRank = ({ message, condition, isUnlikely }: SelectedOperation): number =>
  Number(condition !== undefined) + Number(isUnlikely === true || message === undefined) * 2;

function classifyOperation(operation: SelectedOperation): Pick<Diagnostic, "severity" | "code" | "uncertain"> {
  const rank = getRank(operation);
  const code = operation.message === undefined ? "unmodelled-feature" : "unsupported-operation";
  return { severity: rank >= 2 ? "warning" : "error", code, ...(rank > 0 && { uncertain: true }) };
}

function formatMessage(
  { operation, message, condition }: SelectedOperation,
  user: string,
  gpu: string,
  details = "",
): string {
  if (message === undefined) return `${user} has ${operation}, which is not simulated and may fail the link${details}`;
  const qualifier = condition === undefined ? "" : `, if ${condition}`;
  return `${message}: ${user} has ${operation}, which fails for ${gpu}${qualifier}${details}. ${getUsualFix(operation)}`;
}

/** A library call is no error if an input defines the function. */
function isResolvedLibraryCall({ message }: SelectedOperation, inputs: readonly Module[]): boolean {
  const name = /^undefined symbol: (.*)/.exec(message ?? "")?.[1];
  return inputs.some((module) => {
    const global = name === undefined ? undefined : module.getByName(name);
    return global !== undefined && !isDeclaration(global);
  });
}

function findOccurrences(
  module: Module,
  functions: readonly DefinedFunction[],
  checker: OperationChecker,
  isOptimizing: boolean,
): Occurrence[] {
  return functions.flatMap((fn) =>
    selectOperations(module, fn.body(), checker.findRejectedOperations(module, fn), isOptimizing).map((operation) => ({
      ...operation,
      fn,
    })),
  );
}

function proveOccurrence(survival: Survival, { fn, instruction }: Occurrence): boolean {
  if (instruction === undefined) return isKernel(fn) || survival.isUnchanged(fn);
  return survival.proveInstructions(fn, [instruction]) || survival.proveResultUse(fn, instruction);
}

/**
 * Compares the simulated code with the code before optimization. An operation is certain only with evidence that LLVM
 * keeps it, and one that only a fold of the model removed remains possible.
 */
function applySurvival(
  compiled: readonly Occurrence[],
  survivals: readonly Survival[],
  { units, optimized, thinModules }: Link<CodeObject>,
  checker: OperationChecker,
): Occurrence[] {
  const proven = new Set<string>();
  const predicted = new Set(compiled.map(({ operation }) => operation));
  const folded: Occurrence[] = [];
  const roots = units.flatMap(({ emitted }) => [...emitted]);
  const optimizedBodies = new Set(
    [optimized, ...thinModules].flatMap((module) => module?.getDefinedFunctions().map((fn) => fn.body()) ?? []),
  );
  for (const survival of survivals) {
    const { module } = survival;
    const getReachable = createLazy(() => findReachableSymbols(module, roots));
    // A body that the model left as it was has no operation that a fold removed.
    const functions = module
      .getDefinedFunctions()
      .filter((fn) => predicted.size > 0 || !optimizedBodies.has(fn.body()));
    for (const occurrence of findOccurrences(module, functions, checker, true)) {
      if (!getReachable().has(occurrence.fn.symbol)) continue;
      const { operation } = occurrence;
      if (!predicted.has(operation))
        folded.push({ ...occurrence, condition: "LLVM keeps it, against the prediction", isUnlikely: true });
      else if (!proven.has(operation) && proveOccurrence(survival, occurrence)) proven.add(operation);
    }
  }
  const reviewed = compiled.map((occurrence) =>
    proven.has(occurrence.operation)
      ? occurrence
      : { ...occurrence, condition: occurrence.condition ?? "the optimizer keeps it" },
  );
  return [...reviewed, ...folded];
}

/** The body that has the debug locations is decoded separately, so `findInstructions` runs on that one. */
function findSourceLocation(
  fn: DefinedFunction,
  findInstructions: (fn: DefinedFunction) => (Instruction | undefined)[],
): SourceLocation | undefined {
  let instructions: ReadonlySet<Instruction | undefined> | undefined;
  return findInstructionLocation(fn, (body, id) =>
    (instructions ??= new Set(findInstructions(withBody(fn, body)))).has(id),
  );
}

/** Emits one diagnostic per operation. `survivals` is empty if the optimizer is simulated exactly. */
export function checkOperations(
  link: Link<CodeObject>,
  survivals: readonly Survival[],
  configuration: Configuration,
): Diagnostic[] {
  const checker = new OperationChecker(configuration);
  const getPaths = createLazy(() => new InputCallPaths(link.inputs));
  const compiled = link.units.flatMap((unit) =>
    findOccurrences(unit.compiled, listCompiledFunctions(unit), checker, configuration.codegenOptimization > 0),
  );
  const occurrences = (survivals.length > 0 ? applySurvival(compiled, survivals, link, checker) : compiled)
    .filter((occurrence) => !isResolvedLibraryCall(occurrence, link.inputs))
    .sort((left, right) => getRank(left) - getRank(right));
  const groups = [...Map.groupBy(occurrences, ({ operation }) => operation).values()];
  const inFunctions = groups.slice(0, MAX_CAUSES).map((group) => {
    const first = getElement(group, 0);
    const table = checker.getTable(first.fn);
    const findInstructions = (module: Module, fn: DefinedFunction) =>
      checker
        .findRejectedOperations(module, fn, table)
        .filter(({ operation }) => operation === first.operation)
        .map(({ instruction }) => instruction);
    const origin = getPaths().findCallee(first.fn.symbol, (module, fn) => findInstructions(module, fn).length > 0);
    const path = origin?.path ?? [first.fn];
    const user = getElement(path, path.length - 1);
    const location = origin && findSourceLocation(user, (fn) => findInstructions(origin.module, fn));
    const otherCount = new Set(group.map(({ fn }) => fn.symbol)).size - 1;
    const details =
      (path.length > 1 ? `. Call path: ${formatCallPath(path.map(formatGlobalName))}` : "") +
      (otherCount > 0 ? `. It is in ${otherCount} more function${otherCount > 1 ? "s" : ""}` : "");
    const message = formatMessage(
      first,
      `${formatNameAndFile(user)}${location ? ` at ${location.file}:${location.line}` : ""}`,
      getFunctionGpu(first.fn, configuration).name,
      details,
    );
    return createDiagnostic([user, ...path], { ...classifyOperation(first), message });
  });
  const inModules = link.inputs.flatMap((module) => {
    const rejection = checker.checkModuleAssembly(module);
    if (!rejection) return [];
    const { file } = module.header;
    const message = formatMessage(rejection, file, configuration.gpu.name);
    return [createDiagnostic([], { ...classifyOperation(rejection), message, files: [file] })];
  });
  return [...inFunctions, ...inModules];
}
