// Splits test programs before optimization, and executes the groups beside the whole program.
import { DEFAULT_SETTINGS, type Settings } from "@lto-sim/amdgpu-target";
import { Context, isDeclaration, isKernel, type Module, readModule, withLinkage, writeBitcode } from "@lto-sim/ir";
import { isLdsVariable } from "@lto-sim/lds-pass";
import { checkRefinement, type RefinementResult } from "@lto-sim/optimizer";
import { createTextInput, formatModuleHeader, type JobFile, SeededRandom } from "@lto-sim/testing";
import { type EarlyGroup, EarlySplit, mergeInputs } from "../../src/accelerate/early-split.ts";
import { configureLink } from "../../src/simulate/simulate.ts";

const CALL_COUNT = 40;
const RESULTS = "results";

export function mergeFiles(files: readonly JobFile[], settings: Partial<Settings> = {}) {
  const context = new Context({ preservesFullIr: true });
  const inputs = files.map(({ name, bytes }) => ({ module: readModule(bytes, context, { file: name }) }));
  const configuration = configureLink(inputs, {
    ...DEFAULT_SETTINGS,
    optimization: 3,
    internalize: false,
    ...settings,
  });
  return { program: mergeInputs(inputs, configuration), configuration };
}

export function splitFiles(files: readonly JobFile[], count?: number): EarlyGroup[] {
  const { program, configuration } = mergeFiles(files);
  return new EarlySplit(program, configuration).createGroups(count);
}

export function writeGroups(groups: readonly EarlyGroup[]): JobFile[] {
  return groups.map((group, index) => ({ name: `group${index}.bc`, bytes: writeBitcode(group.buildModule()) }));
}

/** Returns a module whose function `sequence` launches `kernels` in a random order. */
function createDriver(kernels: readonly string[], seed: number): JobFile {
  const random = new SeededRandom(seed);
  const calls = Array.from({ length: CALL_COUNT }, (_, index) => [
    `%p${index} = getelementptr i32, ptr addrspace(1) @${RESULTS}, i32 ${index}`,
    `call amdgpu_kernel void @${random.pickItem(kernels)}(ptr addrspace(1) %p${index}, i32 ${random.nextInteger(0, 999)})`,
  ]);
  const lines = [
    ...formatModuleHeader("driver.ll"),
    ...kernels.map((name) => `declare amdgpu_kernel void @${name}(ptr addrspace(1), i32)`),
    `@${RESULTS} = addrspace(1) global [${CALL_COUNT} x i32] zeroinitializer`,
    "define amdgpu_kernel void @sequence() {",
    ...calls.flat(),
    "ret void\n}",
  ];
  return createTextInput("driver.ll", lines.join("\n"));
}

/** Links `files` with every other variable local, so that only `RESULTS` is compared. */
function linkForExecution(files: readonly JobFile[]): Module {
  const { merged, diagnostics } = mergeFiles(files).program;
  // An object has no symbol for an LDS variable, so several groups may define one.
  const error = diagnostics.find(({ symbols: [name = ""] }) => !isLdsVariable(merged?.getByName(name)));
  if (!merged || error) throw new Error(`the link failed: ${error?.message}`);
  for (const variable of merged.variables()) {
    if (!isDeclaration(variable) && variable.linkage !== "appending" && variable.name !== RESULTS)
      merged.set(withLinkage(variable, "internal"));
  }
  return merged;
}

/** Runs one sequence of the kernels of `generateSharedStateLink` in the whole program and in the linked `groups`. */
export function compareExecutions(
  files: readonly JobFile[],
  groups: readonly JobFile[],
  seed: number,
): RefinementResult {
  const kernels = linkForExecution(files).getDefinedFunctions().filter(isKernel);
  const driver = createDriver(
    kernels.map(({ name }) => name),
    seed,
  );
  return checkRefinement(linkForExecution([...files, driver]), linkForExecution([...groups, driver]), "sequence", [
    seed,
  ]);
}
