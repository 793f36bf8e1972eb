// The links of clang-linker-wrapper, which come from the inputs and not from --offload-arch (getDeviceInput).
import type { Behaviours } from "@lto-sim/amdgpu-target";
import { type Global, isDeclarationForLinker, isWeakForLinker, type Module } from "@lto-sim/ir";
import { getLinkerSymbols, isOmittable } from "@lto-sim/lto-driver";
import type { InputImage } from "./input-set.ts";
import { haveNoConflict } from "./target-id.ts";

export interface WrapperOptions {
  readonly behaviours: Behaviours;
  /** `--should-extract`: the target IDs whose archive members start a link even without an object. */
  readonly requestedTargets: readonly string[];
  readonly readModule: (image: InputImage) => Module;
}

type Links = Map<string, InputImage[]>;

const isMember = ({ inArchive = false, isWholeArchive }: InputImage): boolean => inArchive && !isWholeArchive;

/** An image without a target ID joins every link. */
function findCompatibleTargets(links: Links, { targetId }: InputImage): string[] {
  return [...links.keys()].filter((id) => targetId === undefined || haveNoConflict(targetId, id));
}

/** Returns the images of each link by target ID. */
export function groupAsWrapper(images: readonly InputImage[], options: WrapperOptions): Links {
  const { behaviours, requestedTargets } = options;
  const links: Links = new Map();
  const generic: InputImage[] = [];
  const addImage = (image: InputImage, startsLink: boolean) => {
    if (image.targetId === undefined) generic.push(image);
    else if (startsLink) links.getOrInsertComputed(image.targetId, () => [...generic]);
    for (const id of findCompatibleTargets(links, image)) links.get(id)?.push(image);
  };

  const objects = images.filter((image) => !isMember(image));
  const countFeatures = ({ targetId = "" }: InputImage) => targetId.split(":").length;
  if (behaviours.wrapperMergesTargetIds) objects.sort((left, right) => countFeatures(right) - countFeatures(left));
  for (const image of objects) {
    addImage(image, !behaviours.wrapperMergesTargetIds || findCompatibleTargets(links, image).length === 0);
  }

  const members = images.filter(isMember);
  if (behaviours.wrapperArchives !== "all") extractNeededMembers(links, members, options);
  else for (const image of members) addImage(image, requestedTargets.includes(image.targetId ?? ""));
  return links;
}

/**
 * getSymbolsFromBitcode. It records only undefined and weak symbols, and never updates one, so a member with a strong
 * exported definition is extracted each time that its archive is listed.
 */
class WrapperSymbolTable {
  readonly #symbols = new Map<string, { readonly isUndefined: boolean; readonly isWeak: boolean }>();

  addSymbols(globals: readonly Global[]): void {
    for (const global of globals) {
      const [isUndefined, isWeak] = [isDeclarationForLinker(global), isWeakForLinker(global)];
      if (isUndefined || isWeak)
        this.#symbols.getOrInsert(global.name, { isUndefined: isUndefined && !isWeak, isWeak });
    }
  }

  needsDefinitionFrom(globals: readonly Global[]): boolean {
    return globals.some((global) => {
      if (isDeclarationForLinker(global)) return false;
      return this.#symbols.get(global.name)?.isUndefined ?? (global.visibility !== "hidden" && !isOmittable(global));
    });
  }
}

/**
 * Every member for a requested target is extracted; the search restarts after each one that was needed. Release 21
 * reads the requested targets from freed memory, so it may also extract only the needed members.
 */
function extractNeededMembers(links: Links, members: readonly InputImage[], options: WrapperOptions): void {
  const forced = new Set(options.requestedTargets);
  const remaining = new Set(members);
  const symbolsByImage = new Map<InputImage, Global[]>();
  const getSymbols = (image: InputImage) =>
    symbolsByImage.getOrInsertComputed(image, () => getLinkerSymbols(options.readModule(image)));
  const tables = new Map<string, WrapperSymbolTable>();
  const getTable = (id: string) =>
    tables.getOrInsertComputed(id, () => {
      const table = new WrapperSymbolTable();
      for (const object of links.get(id) ?? []) table.addSymbols(getSymbols(object));
      return table;
    });
  /** Returns whether the last of the member's targets needed it. The member stays unless that target takes it. */
  const extractMember = (image: InputImage): boolean => {
    const targets = new Set([image.targetId ?? [], findCompatibleTargets(links, image)].flat());
    let [isNeeded, isTaken] = [false, false];
    for (const id of targets.values().filter((each) => links.has(each) || forced.has(each))) {
      isNeeded = getTable(id).needsDefinitionFrom(getSymbols(image));
      if (isNeeded) getTable(id).addSymbols(getSymbols(image));
      isTaken = isNeeded || forced.has(id);
      if (isTaken) links.getOrInsert(id, []).push(image);
    }
    if (isTaken) remaining.delete(image);
    return isNeeded;
  };
  while (remaining.values().some(extractMember));
}
