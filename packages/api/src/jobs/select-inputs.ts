// Selects the offload driver and orders its inputs, for bare files and for a compiler command.
import type { Behaviours } from "@lto-sim/amdgpu-target";
import { type Diagnostic, InputError, type OffloadDriver, SPIRV_TARGET } from "@lto-sim/ir";
import { orderAsBundler } from "../inputs/bundler-links.ts";
import { inferDriver, isVisibleToDriver, type Selection } from "../inputs/device-links.ts";
import { type InputImage, type InputSet, NoDeviceLinkError } from "../inputs/input-set.ts";
import { canonicalizeTargetId } from "../inputs/target-id.ts";
import type { DriverCommand } from "../link-command/command.ts";
import { getOffloadArchitectures, getOptimizationLevel } from "../link-command/compiler-flags.ts";
import { findBundlerInputs, findWrapperInputs } from "../link-command/host-inputs.ts";
import { findOffloadDriver } from "../link-command/offload-driver.ts";

/** The diagnostic code for a setting that the command leaves to something that lto-sim cannot see. */
export const ASSUMPTION_CODE = "setting-assumed";

/** The GPU of `--hip-link` without `--offload-arch`. */
const DEFAULT_HIP_GPU = "gfx906";
/** The objects that `-save-temps` makes ld.lld keep: `OUTPUT.lto.o`, `OUTPUT.lto.1.o` or `OUTPUT.lto.MODULE.o`. */
const SAVED_LTO_OBJECT = /\.lto\.([^/]*\.)?o$/;

export interface DriverSelection extends Omit<Selection, "gpu"> {
  /** Names what may add device code that lto-sim cannot see. */
  readonly unknownInputs?: string | undefined;
  readonly diagnostics?: readonly Diagnostic[];
}

function createNote(code: string, message: string, files: readonly string[] = []): Diagnostic {
  return { severity: "note", code, message, symbols: [], files };
}

/** After `-save-temps`, `*.o` also matches the linker's outputs and the bitcode extracted from each object. */
export function selectForFiles(all: readonly InputImage[]): DriverSelection {
  const embedded = Map.groupBy(
    all.filter(({ driver, inArchive }) => driver && !inArchive),
    ({ bytes }) => bytes.length,
  );
  const isTemporary = ({ driver, bytes, file, isMachineCode }: InputImage) =>
    !driver &&
    ((isMachineCode && SAVED_LTO_OBJECT.test(file)) ||
      embedded.get(bytes.length)?.some((image) => Buffer.compare(image.bytes, bytes) === 0));
  const temporaries = new Set(all.every(isTemporary) ? [] : all.filter(isTemporary));
  const images = all.filter((image) => !temporaries.has(image));
  const files = Array.from(temporaries, ({ file }) => file);
  const message = `${files[0]}${files.length > 1 ? ` and ${files.length - 1} more` : ""} from -save-temps: not part of the link`;
  const driver = inferDriver(images);
  return {
    images: driver === "hip-old" ? orderAsBundler(images) : images,
    driver,
    diagnostics: files.length > 0 ? [createNote("temporaries-skipped", message, files)] : [],
  };
}

export function selectForCommand(
  command: DriverCommand,
  additional: readonly InputImage[],
  inputSet: InputSet,
  behaviours: Behaviours,
): DriverSelection {
  const { flags, directory, program, programKind } = command;
  const wrapperInputs = findWrapperInputs(flags, directory);
  const driver = findOffloadDriver(command, behaviours, inferDriver(inputSet.getImages(wrapperInputs.files)));
  if (!driver) {
    const flag = inputSet.allImages.some((image) => image.driver === "openmp")
      ? "-fopenmp --offload-arch=GPU"
      : "-fgpu-rdc --hip-link";
    throw new NoDeviceLinkError(
      `the inputs contain device code, but the command does not link it; add ${flag}`,
      program,
    );
  }
  const { files, missingLibraries } = driver === "hip-old" ? findBundlerInputs(flags, directory) : wrapperInputs;
  // hipcc splits a list itself.
  const splitsLists = behaviours.oldDriverSplitsGpuLists || programKind !== "clang";
  const named = getOffloadArchitectures(
    splitsLists ? flags : flags.map(({ name, value }) => ({ name, value: value.replace(/,.*/s, "") })),
  );
  // hipcc and `native` query the GPUs of the machine that builds.
  const isUnknown = named.includes("native") || (named.length === 0 && programKind !== "clang");
  const gpus = named.length === 0 ? [DEFAULT_HIP_GPU] : named.filter((id) => id !== SPIRV_TARGET);
  const bundlerTargets = isUnknown ? undefined : gpus.map(canonicalizeTargetId);
  // The first release with `--should-extract` takes no notice of `--no-offload-arch`.
  const wrapperTargets = {
    needed: [],
    requested: getOffloadArchitectures(flags.filter(({ name }) => name === "--offload-arch=")),
    all: named,
  }[behaviours.wrapperArchives];
  const assumptions = [
    ...(isUnknown && driver === "hip-old" ? ["the command names no GPU; assuming those of the objects"] : []),
    ...(programKind === "wrapper" && getOptimizationLevel(flags) === undefined
      ? [`${program} may add an -O flag of its own; pass -O to lto-sim if it does`]
      : []),
  ];
  return {
    images: [...inputSet.getImages(files), ...additional],
    driver,
    requestedTargets: driver === "hip-old" ? bundlerTargets : wrapperTargets,
    unknownInputs:
      missingLibraries.length > 0
        ? `${missingLibraries.join(", ")} could not be found, and may define it`
        : programKind === "wrapper"
          ? `${program} may add a library that defines it`
          : undefined,
    diagnostics: assumptions.map((message) => createNote(ASSUMPTION_CODE, message)),
  };
}

export function createEmptyLinkError(
  { driver, requestedTargets = [] }: DriverSelection,
  { allImages }: InputSet,
): InputError {
  const visible = allImages.filter((image) => isVisibleToDriver(image, driver));
  const file = (visible[0] ?? allImages[0])?.file;
  if (visible.length === 0) {
    const flag = driver === "hip-old" ? "--offload-new-driver" : "--no-offload-new-driver";
    return new InputError(
      `was compiled by the other offload driver, so the command links no device code; add ${flag}`,
      file,
    );
  }
  const found = [...new Set(visible.flatMap(({ targetId }) => targetId ?? []))].join(", ");
  const requested = requestedTargets.length > 0 ? ` for ${requestedTargets.join(", ")}` : "";
  return new InputError(
    `the command links no device code${requested}; the inputs are for ${found} (see --offload-arch)`,
    file,
  );
}

export function describeSkippedCode(
  { filesWithLinkedCode, allImages }: InputSet,
  driver: OffloadDriver | undefined,
): Diagnostic[] {
  const hidden = [...new Set(allImages.filter((image) => !isVisibleToDriver(image, driver)).map(({ file }) => file))];
  const describe = (code: string, files: readonly string[], cause: string) => {
    const subject = files.length > 1 ? `${files[0]} and ${files.length - 1} more contain` : `${files[0]} contains`;
    return files.length > 0
      ? [createNote(code, `${subject} device code that ${cause}; it is not part of the link`, files)]
      : [];
  };
  return [
    ...describe("machine-code-skipped", filesWithLinkedCode, "was built without -fgpu-rdc or is already linked"),
    ...describe("other-driver-skipped", hidden, "the other offload driver compiled"),
  ];
}
