// Assigns the device images of the inputs to runs of the linker, as the offload driver does.
import { type Behaviours, detectGpuName, findGpu } from "@lto-sim/amdgpu-target";
import { type Image, InputError, type OffloadDriver } from "@lto-sim/ir";
import { sortAsWorklist, unbundleImages } from "./bundler-links.ts";
import type { InputImage, ModuleReader } from "./input-set.ts";
import { getDistinctTargets, getGpuName, isCompatibleTargetId } from "./target-id.ts";
import { groupAsWrapper } from "./wrapper-links.ts";

const MAX_TARGET_ID_LENGTH = 60;

/** The inputs of one run of the linker. */
export interface DeviceLink {
  /** Undefined if neither the options nor the inputs name a GPU. */
  readonly targetId: string | undefined;
  readonly images: readonly InputImage[];
}

export interface Selection {
  /** In the order in which `driver` receives them. */
  readonly images: readonly InputImage[];
  /** Undefined if the images go to ld.lld directly. */
  readonly driver: OffloadDriver | undefined;
  /** The command's `--offload-arch` values. Default: the target IDs of the objects. */
  readonly requestedTargets?: readonly string[] | undefined;
  /** The `gpu` and `linkerGpu` options. */
  readonly gpu: string | undefined;
  readonly linkerGpu?: string | undefined;
}

/** The old driver and clang-linker-wrapper do not see each other's device code. */
export function isVisibleToDriver(image: Image, driver: OffloadDriver | undefined): boolean {
  return !driver || !image.driver || (image.driver === "hip-old") === (driver === "hip-old");
}

/** Returns the images of the objects, or of the archives if no object was compiled by an offload driver. */
function getDecidingImages(images: readonly InputImage[]): InputImage[] {
  const compiled = images.filter(({ driver, targetId }) => driver && targetId);
  const objects = compiled.filter(({ inArchive }) => !inArchive);
  return objects.length > 0 ? objects : compiled;
}

/** A program is linked by the driver that compiled its first object. */
export function inferDriver(images: readonly InputImage[]): OffloadDriver | undefined {
  return getDecidingImages(images)[0]?.driver;
}

export function selectDeviceLinks(selection: Selection, behaviours: Behaviours, reader: ModuleReader): DeviceLink[] {
  const images = selection.images.filter((image) => isVisibleToDriver(image, selection.driver));
  const links = selection.driver
    ? groupAsDriver({ ...selection, images }, behaviours, reader)
    : groupAsLinker(selection, reader);
  for (const { targetId, images: members } of links) {
    if (targetId === undefined || findGpu(targetId, behaviours)) continue;
    const cause = `unknown GPU '${targetId.slice(0, MAX_TARGET_ID_LENGTH)}'; choose a known one with --mcpu`;
    throw new InputError(cause, (members.find((image) => image.targetId) ?? members[0])?.file);
  }
  return links;
}

function groupAsDriver(selection: Selection, behaviours: Behaviours, reader: ModuleReader): DeviceLink[] {
  const { images, driver, gpu } = selection;
  const objectTargets = getDecidingImages(images).flatMap(({ targetId }) => targetId ?? []);
  if (driver === "hip-old") {
    const found = selection.requestedTargets ?? getDistinctTargets(objectTargets);
    const worklist = sortAsWorklist(selection.requestedTargets ?? []);
    // Without a command, each target ID is taken for a link command of its own.
    const getWorklist = (targetId: string) => (worklist.includes(targetId) ? worklist : [targetId]);
    return selectTargets(found, gpu, images)
      .map((targetId) => ({ targetId, images: unbundleImages(images, targetId, getWorklist(targetId)) }))
      .filter((link) => link.images.length > 0);
  }
  const links = groupAsWrapper(images, {
    behaviours,
    requestedTargets: selection.requestedTargets ?? objectTargets,
    readModule: (image) => reader.read(image),
  });
  if (links.size === 0) return [];
  return selectTargets([...links.keys()].sort(), gpu, images).map((targetId) => ({
    targetId,
    images: links.get(targetId) ?? links.entries().find(([id]) => isCompatibleTargetId(id, targetId))?.[1] ?? [],
  }));
}

function groupAsLinker({ images, gpu, linkerGpu }: Selection, reader: ModuleReader): DeviceLink[] {
  const bareImages = images.filter(({ driver }) => !driver);
  const moduleGpus = new Map(bareImages.map((image) => [image, detectGpuName([reader.read(image)])]));
  const getTargetId = (image: InputImage) => image.targetId ?? moduleGpus.get(image);
  const listTargets = () => getDistinctTargets(images.flatMap((image) => getTargetId(image) ?? []));
  const requested = gpu ?? linkerGpu;
  // The linker accepts bare modules for any GPU, so they are filtered by GPU only if the requested GPU is among theirs.
  const isChoice = listTargets().some((target) => getGpuName(target) === getGpuName(requested ?? target));
  if (linkerGpu !== undefined || !isChoice) moduleGpus.clear();

  const targets = selectTargets(listTargets(), requested, images);
  if (targets.length === 0) return [{ targetId: undefined, images }];
  return targets.map((targetId) => ({
    targetId,
    images: images.filter((image) => isCompatibleTargetId(getTargetId(image) ?? targetId, targetId)),
  }));
}

function selectTargets(
  found: readonly string[],
  requested: string | undefined,
  images: readonly InputImage[],
): readonly string[] {
  if (requested === undefined) return found;
  const matching = found.filter((target) => isCompatibleTargetId(requested, target));
  if (matching.length > 0) return matching;
  if (found.length === 0 || found.some((target) => isCompatibleTargetId(target, requested))) return [requested];
  const file = images.find(({ targetId }) => targetId)?.file;
  throw new InputError(`no device code for ${requested}; the inputs are for ${found.join(", ")}`, file);
}
