// Finds the cause of an undefined symbol among the inputs that did not reach the link.
import type { Settings } from "@lto-sim/amdgpu-target";
import {
  createLazy,
  type Global,
  type Image,
  InputError,
  isDeclarationForLinker,
  isLocal,
  type Module,
  type OffloadDriver,
  readElfSymbols,
  toText,
} from "@lto-sim/ir";
import { demangleSymbol, simulateLink } from "@lto-sim/simulator";
import { isVisibleToDriver } from "./device-links.ts";
import { type InputSet, ModuleReader } from "./input-set.ts";
import type { DeviceInput } from "./job.ts";
import { isCompatibleTargetId } from "./target-id.ts";

export interface LinkScope {
  readonly inputSet: InputSet;
  readonly inputs: readonly DeviceInput[];
  readonly driver: OffloadDriver | undefined;
  readonly settings: Settings;
}

/** The lowest level at which the link inlines and propagates constants. */
const FULL_OPTIMIZATION = 2;

const DRIVER_NAMES: Record<OffloadDriver, string> = {
  "hip-old": "the old offload driver (--no-offload-new-driver)",
  "hip-new": "the new offload driver (--offload-new-driver)",
  openmp: "the new offload driver (--offload-new-driver)",
};

function listDefinitions(module: Module): Global[] {
  return [...module.globals()].filter((global) => !isDeclarationForLinker(global) && global.linkage !== "private");
}

/** Returns the name without its parameters, such as `ns::scale` for `_ZN2ns5scaleEf`. */
function getQualifiedName(name: string): string {
  return demangleSymbol(toText(name))
    .replace(/\(anonymous namespace\)::/g, "")
    .replace(/\(.*/s, "");
}

/** Returns a function that describes why nothing defines a symbol. Inputs outside the link are read on its first call. */
export function createUndefinedSymbolExplainer(scope: LinkScope): (name: string) => string | undefined {
  const findLinkedDefinitions = createLazy(() =>
    Map.groupBy(
      scope.inputs.flatMap(({ module }) => listDefinitions(module)),
      ({ name }) => getQualifiedName(name),
    ),
  );
  const findExcludedImages = createLazy(() => indexExcludedImages(scope));
  const findHostFiles = createLazy(() => indexHostSymbols(scope.inputSet));
  const findOptimizedUndefined = createLazy(() => findUndefinedSymbols(scope, FULL_OPTIMIZATION));
  const explainDefinition = (name: string) => {
    const images = findExcludedImages().get(name);
    if (images) return describeExcludedImages(images, scope);
    const similar = findLinkedDefinitions()
      .get(getQualifiedName(name))
      ?.filter((global) => global.name !== name || isLocal(global));
    const hostFile = findHostFiles().get(name);
    const [linked, ...otherLinked] = scope.inputSet.filesWithLinkedCode;
    if (hostFile !== undefined && scope.inputSet.filesWithLinkedCode.includes(hostFile)) {
      return `${hostFile} defines it, but was compiled without -fgpu-rdc`;
    }
    if (hostFile !== undefined) return `${hostFile} defines it for the host only; compile it for the device too`;
    if (similar?.[0])
      return describeSimilarDefinition(name, similar.find((global) => global.name === name) ?? similar[0]);
    // Without -fgpu-rdc, a device function that no kernel of its own file calls leaves no symbol behind.
    const others = otherLinked.length > 0 ? ` or ${otherLinked.length} more` : "";
    return linked && `its definition may be in ${linked}${others}, compiled without -fgpu-rdc`;
  };
  return (name) => {
    const { optimization } = scope.settings;
    const isLevelDependent = optimization < FULL_OPTIMIZATION && !findOptimizedUndefined().has(toText(name));
    const levelCause = `the reference is in code that the link keeps at -O${optimization} and removes at -O${FULL_OPTIMIZATION}`;
    return [explainDefinition(name) ?? [], isLevelDependent ? levelCause : []].flat().join("; ") || undefined;
  };
}

function findUndefinedSymbols(
  { inputs, settings }: LinkScope,
  optimization: Settings["optimization"],
): Set<string | undefined> {
  const { diagnostics } = simulateLink(inputs, { ...settings, optimization, partitions: 1 }).report;
  return new Set(
    diagnostics
      .filter(({ code, severity }) => code === "undefined-symbol" && severity === "error")
      .map(({ symbols }) => symbols[0]),
  );
}

function indexExcludedImages({ inputSet, inputs }: LinkScope): Map<string, Image[]> {
  const linked = new Set(inputs.map(({ image }) => image.bytes));
  const reader = new ModuleReader({});
  const index = new Map<string, Image[]>();
  for (const image of inputSet.allImages.filter(({ bytes }) => !linked.has(bytes))) {
    for (const global of ignoreInputError(() => listDefinitions(reader.readCopy(image)))) {
      if (!isLocal(global)) index.getOrInsert(global.name, []).push(image);
    }
  }
  return index;
}

function indexHostSymbols({ hostObjects, hostModules }: InputSet): Map<string, string> {
  const index = new Map<string, string>();
  for (const object of hostObjects) {
    for (const { name, isDefined } of ignoreInputError(() => [...readElfSymbols(object)])) {
      if (isDefined) index.getOrInsert(name, object.file);
    }
  }
  for (const module of hostModules) {
    for (const global of listDefinitions(module))
      if (!isLocal(global)) index.getOrInsert(global.name, module.header.file);
  }
  return index;
}

/** The real link does not read these parts of the inputs, so a defect in one is not an error. */
function ignoreInputError<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

function describeExcludedImages(images: readonly Image[], { driver, settings }: LinkScope): string {
  const targetId = settings.gpu ?? "";
  const matching = images.find((image) => isCompatibleTargetId(image.targetId ?? targetId, targetId));
  const file = (matching ?? images[0])?.file;
  if (!matching) {
    const targets = new Set(images.filter((image) => image.file === file).map((image) => image.targetId));
    return `${file} defines it only for ${[...targets].join(" and ")}, and this link is for ${targetId}`;
  }
  if (driver && matching.driver && !isVisibleToDriver(matching, driver)) {
    return `${file} defines it, but was compiled by ${DRIVER_NAMES[matching.driver]}, and this link uses ${DRIVER_NAMES[driver]}`;
  }
  if (driver !== "hip-old")
    return `${file} defines it, but the driver does not load that archive member for ${targetId}`;
  return matching.inArchive || matching.targetId === targetId
    ? `${file} defines it, but HIP's old driver loads nothing that is named in -Wl or -Xlinker`
    : `${file} defines it for ${matching.targetId}, which the driver gives to only one of the links that could use it`;
}

function describeSimilarDefinition(name: string, global: Global): string {
  const { file } = global;
  if (isLocal(global))
    return `${file} defines ${toText(global.name)} with internal linkage (static or in an anonymous namespace)`;
  if (name.startsWith("_Z") === global.name.startsWith("_Z"))
    return `${file} defines ${toText(global.name)}, which has another signature`;
  return `${file} defines it with ${name.startsWith("_Z") ? 'C linkage (extern "C")' : "C++ linkage"}, as ${toText(global.name)}`;
}
