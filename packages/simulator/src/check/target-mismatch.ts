// Conflicts between the GPU, the LLVM release, the code object version and the functions' target features.
import {
  type CodeObject,
  type Configuration,
  getFeatureSetting,
  getFunctionGpu,
  getTargetFeatures,
  getTargetIdFeatures,
  TARGET_ID_FEATURES,
} from "@lto-sim/amdgpu-target";
import {
  type DefinedFunction,
  type Diagnostic,
  getCalledFunction,
  getCalledFunctions,
  getIntegerModuleFlag,
  getReferences,
  getStringAttribute,
  type GlobalFunction,
  isDefinedFunction,
  isKernel,
  type Module,
} from "@lto-sim/ir";
import { createDiagnostic, formatGlobalName, formatNameAndFile, type NamedGlobal } from "@lto-sim/lds-pass";
import type { CodegenUnit, Link } from "@lto-sim/lto-driver";
import { formatOtherKernels } from "./format.ts";
import { listCompiledFunctions } from "./resources.ts";

const CODE_OBJECT_VERSIONS = [400, 500, 600];
const FIRST_GENERIC_VERSION = 600;
const SILENT = { silent: true };
const WARNING = { severity: "warning" } as const;

function createMismatch(
  subjects: readonly NamedGlobal[],
  message: string,
  fields: Partial<Diagnostic> = {},
): Diagnostic[] {
  return [createDiagnostic(subjects, { code: "target-mismatch", message, ...fields })];
}

function checkProcessor({ gpu, release, targetFeatures }: Configuration): Diagnostic[] {
  if (gpu.isUnrecognized) {
    const message =
      `'${gpu.name}' is not a recognized processor in LLVM ${release}, which generates generic code that this GPU cannot ` +
      `load, with an LDS limit of ${gpu.ldsLimit}. If the linker is from another release, pass it with --llvm`;
    return createMismatch([], message, SILENT);
  }
  return TARGET_ID_FEATURES.filter(
    (name) => getFeatureSetting(targetFeatures, name) !== undefined && !getTargetIdFeatures(gpu).includes(name),
  ).flatMap((name) =>
    createMismatch(
      [],
      `${gpu.name} does not support ${name}: clang rejects this target ID, and the linker ignores the setting`,
      WARNING,
    ),
  );
}

/** AMDGPUAsmPrinter::doInitialization and emitFunctionBodyStart */
function checkCodeObjectVersion(
  { inputs }: Link<CodeObject>,
  module: Module,
  { gpu, behaviours }: Configuration,
): Diagnostic[] {
  const getVersion = (candidate: Module): number | undefined =>
    getIntegerModuleFlag(candidate, "amdhsa_code_object_version");
  const requested = getVersion(module);
  const version = requested ?? behaviours.defaultCodeObjectVersion;
  const isUnknown = behaviours.rejectsUnknownCodeObjectVersions && !CODE_OBJECT_VERSIONS.includes(version);
  if (!isUnknown && (version >= FIRST_GENERIC_VERSION || !/^gfx.*-generic$/.test(gpu.name))) return [];
  const files = inputs.filter((input) => getVersion(input) !== undefined).map(({ header }) => header.file);
  const summary = isUnknown
    ? "unsupported code object version"
    : `${gpu.name} is only available on code object version 6 or better`;
  const origin = requested === undefined ? "the default is" : `${files[0]} requests`;
  return createMismatch([], `${summary}: ${origin} version ${version / 100}. Compile with -mcode-object-version=6`, {
    files,
  });
}

/** AMDGPUAsmPrinter::initializeTargetID: the linker's setting, or else that of the first function that has one. */
function checkTargetIdFeature(
  module: Module,
  functions: readonly DefinedFunction[],
  name: string,
  { targetFeatures }: Configuration,
): Diagnostic[] {
  const getSetting = (fn: GlobalFunction): boolean | undefined => getFeatureSetting(getTargetFeatures(fn), name);
  const linkerSetting = getFeatureSetting(targetFeatures, name);
  const decider =
    linkerSetting === undefined ? module.functions().find((fn) => getSetting(fn) !== undefined) : undefined;
  const setting = decider ? getSetting(decider) : linkerSetting;
  const fn = setting === undefined ? undefined : functions.find((candidate) => getSetting(candidate) === !setting);
  if (!fn) return [];
  const formatSetting = (isOn: boolean | undefined): string => `${name}${isOn ? "+" : "-"}`;
  const message =
    `${name} setting of '${formatGlobalName(fn)}' function does not match module ${name} setting: ${fn.file} has ` +
    `${formatSetting(!setting)}, and ${decider ? formatNameAndFile(decider) : "the link"} has ${formatSetting(setting)}. Compile all files for one target ID`;
  return createMismatch(decider ? [fn, decider] : [fn], message);
}

function checkWavefrontSizes(
  module: Module,
  functions: readonly DefinedFunction[],
  { behaviours }: Configuration,
): Diagnostic[] {
  const hasSize = (fn: GlobalFunction, size: number): boolean =>
    getFeatureSetting(getTargetFeatures(fn), `wavefrontsize${size}`) === true;
  const [wave32, wave64] = [32, 64].map((size) => new Set<GlobalFunction>(functions.filter((fn) => hasSize(fn, size))));
  if (!wave32?.size || !wave64?.size) return [];
  const fix = "Compile all files with the same -mwavefrontsize64 setting";
  const [both] = wave32.intersection(wave64);
  if (both) {
    const message = `must specify exactly one of wavefrontsize32 and wavefrontsize64: ${formatNameAndFile(both)} has both. ${fix}`;
    return behaviours.rejectsBothWavefrontSizes ? createMismatch([both], message) : [];
  }
  for (const caller of functions) {
    const others = wave32.has(caller) ? wave64 : wave64.has(caller) ? wave32 : undefined;
    const callee =
      others &&
      getCalledFunctions(module, caller.body())
        .values()
        .find((fn) => others.has(fn));
    if (!callee) continue;
    const [callerSize, calleeSize] = others === wave64 ? [32, 64] : [64, 32];
    const message =
      `${formatNameAndFile(caller)} has wavefront size ${callerSize} and calls ${formatNameAndFile(callee)}, which is ` +
      `compiled for ${calleeSize}, so the callee's lane masks and stack offsets are wrong. ${fix}`;
    return createMismatch([caller, callee], message, SILENT);
  }
  return [];
}

/** Returns the functions that a kernel calls unconditionally, each with its caller. Libraries guard the others. */
function findUnconditionalCallees(
  module: Module,
  functions: readonly DefinedFunction[],
): Map<GlobalFunction, GlobalFunction> {
  const callers = new Map<GlobalFunction, GlobalFunction>(functions.filter(isKernel).map((kernel) => [kernel, kernel]));
  for (const fn of callers.keys().filter(isDefinedFunction)) {
    const body = fn.body();
    for (const call of getReferences(body).calls.filter((id) => id < (body.labels()[1] ?? Infinity))) {
      const callee = getCalledFunction(module, body, call);
      if (callee) callers.getOrInsert(callee, fn);
    }
  }
  return callers;
}

function checkRemovedFunctions(
  { compiled, code }: CodegenUnit<CodeObject>,
  functions: readonly DefinedFunction[],
  configuration: Configuration,
): Diagnostic[] {
  if (code.removedFunctions.size === 0) return [];
  const callers = findUnconditionalCallees(compiled, functions);
  const removed = [...code.removedFunctions.keys()].filter((fn) => isKernel(fn) || callers.has(fn));
  return [...Map.groupBy(removed, (fn) => `${isKernel(fn)} ${code.removedFunctions.get(fn)}`).values()].flatMap(
    (group) => {
      const fn = group[0] as DefinedFunction;
      const caller = callers.get(fn);
      const consequence = caller
        ? `${formatGlobalName(caller)} calls a null pointer in its place`
        : `the kernel will be missing from the code object${formatOtherKernels(group)}`;
      const message =
        `LLVM removes ${formatNameAndFile(fn)} without an error, because ${getFunctionGpu(fn, configuration).name} lacks ` +
        `its feature ${code.removedFunctions.get(fn)}: ${consequence}`;
      return createMismatch(caller ? [...group, caller] : group, message, SILENT);
    },
  );
}

/** Codegen follows each function's `"target-cpu"`. If they all differ from the link's GPU, that is the user's choice. */
function checkFunctionProcessors(functions: readonly DefinedFunction[], { gpu }: Configuration): Diagnostic[] {
  const getProcessor = (fn: DefinedFunction): string | undefined =>
    getStringAttribute(fn.attributes.function, "target-cpu");
  const other = functions.find((fn) => (getProcessor(fn) || gpu.name) !== gpu.name);
  if (!other || !functions.some((fn) => getProcessor(fn) === gpu.name)) return [];
  const message = `${formatNameAndFile(other)} is compiled for ${getProcessor(other)}, and LLVM puts that code into the code object for ${gpu.name}`;
  return createMismatch([other], message, WARNING);
}

function checkUnifiedLto({ inputs }: Link<CodeObject>, { requiresUnifiedLto }: Configuration): Diagnostic[] {
  const files = requiresUnifiedLto
    ? inputs.filter(({ header }) => !header.unified).map(({ header }) => header.file)
    : [];
  if (files.length === 0) return [];
  const message = `unified LTO compilation must use compatible bitcode modules (use -funified-lto): ${files[0]} is not one. Remove --lto= from the linker's flags`;
  return createMismatch([], message, { files });
}

export function checkTargets(link: Link<CodeObject>, configuration: Configuration): Diagnostic[] {
  const compiledFunctions = link.units.map(listCompiledFunctions);
  const inUnits = link.units.flatMap((unit) => {
    const functions = compiledFunctions[unit.index] ?? [];
    return [
      ...checkCodeObjectVersion(link, unit.compiled, configuration),
      ...getTargetIdFeatures(configuration.gpu).flatMap((name) =>
        checkTargetIdFeature(unit.compiled, functions, name, configuration),
      ),
      ...checkWavefrontSizes(unit.compiled, functions, configuration),
      ...checkRemovedFunctions(unit, functions, configuration),
    ];
  });
  return [
    ...checkProcessor(configuration),
    ...checkUnifiedLto(link, configuration),
    ...inUnits,
    ...checkFunctionProcessors(compiledFunctions.flat(), configuration),
  ];
}
