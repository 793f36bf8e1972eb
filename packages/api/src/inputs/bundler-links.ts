// The links of HIP's old driver: one for each requested target ID, of what clang-offload-bundler extracts for it.
import type { InputImage } from "./input-set.ts";
import { sortAsStringMap } from "./string-map-order.ts";
import { isCompatibleTargetId } from "./target-id.ts";

const HOST_BUNDLE_ID = "host-x86_64-pc-linux-gnu-";
const BUNDLE_ID_PREFIX = "hip-amdgcn-amd-amdhsa--";

/** Returns `targetIds` in the order of the bundler's worklist. */
export function sortAsWorklist(targetIds: readonly string[]): string[] {
  const bundleIds = sortAsStringMap([HOST_BUNDLE_ID, ...targetIds.map((id) => BUNDLE_ID_PREFIX + id)]);
  return bundleIds.filter((id) => id !== HOST_BUNDLE_ID).map((id) => id.slice(BUNDLE_ID_PREFIX.length));
}

/**
 * Selects the images for `targetId`. An archive yields every compatible image. In an object, each image goes to only
 * the first compatible target in `worklist` that has none yet (OffloadBundler::UnbundleFiles).
 */
export function unbundleImages(
  images: readonly InputImage[],
  targetId: string,
  worklist: readonly string[],
): InputImage[] {
  const remainingByFile = new Map<string, Set<string>>();
  const assignedTargets = new Map<Uint8Array, string | undefined>();
  const assignTarget = ({ file, targetId: code = "" }: InputImage) => {
    const remaining = remainingByFile.getOrInsertComputed(file, () => new Set(worklist));
    const assigned = remaining.values().find((id) => isCompatibleTargetId(code, id));
    if (assigned !== undefined) remaining.delete(assigned);
    return assigned;
  };
  return images.filter((image) => {
    if (image.targetId === undefined) return true;
    if (image.inArchive) return isCompatibleTargetId(image.targetId, targetId);
    return assignedTargets.getOrInsertComputed(image.bytes, () => assignTarget(image)) === targetId;
  });
}

/** Orders the images of bare inputs as the driver would: the objects, then each archive once. */
export function orderAsBundler(images: readonly InputImage[]): InputImage[] {
  const members = images.filter(({ inArchive }) => inArchive);
  const distinct = [...Map.groupBy(members, ({ bytes }) => bytes).values()].flatMap(([first]) => first ?? []);
  return [...images.filter(({ inArchive }) => !inArchive), ...distinct];
}
