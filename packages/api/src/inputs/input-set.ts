// The opened input files, before any of their device images is assigned to a link.
import {
  type BinaryReader,
  Context,
  detectModuleFormat,
  type Image,
  InputError,
  isAmdgpuTriple,
  type Module,
  readProducer,
} from "@lto-sim/ir";
import type { InputFile, LinkOptions } from "../options/types.ts";
import { openContainers, openFiles } from "./images.ts";
import { readMachineCodeSymbols } from "./machine-code.ts";
import { createNotAmdgpuError, findEmbeddedSections, readImage } from "./modules.ts";

/** One occurrence of an image on a link line. */
export interface InputImage extends Image {
  /** Linked only if it defines an undefined symbol. */
  readonly lazy: boolean;
  /** Its archive follows the host linker's `--whole-archive`. */
  readonly isWholeArchive: boolean;
}

/** Reads modules into one `Context`, each only once. */
export class ModuleReader {
  readonly #context: Context;
  readonly #options: LinkOptions;
  readonly #modules = new Map<Uint8Array, Module>();

  constructor(options: LinkOptions, preservesFullIr = false) {
    this.#context = new Context({ preservesFullIr });
    this.#options = options;
  }

  read(image: Image): Module {
    return this.#modules.getOrInsertComputed(image.bytes, () => this.readCopy(image));
  }

  /** Returns a module that shares no local symbol with an earlier result for `image`. */
  readCopy(image: Image): Module {
    this.#options.onProgress?.(`Reading ${image.file}`);
    if (image.isMachineCode) return readMachineCodeSymbols(image, this.#context);
    return readImage(image, this.#context, { triple: this.#options.triple });
  }
}

export class InputSet {
  /** Has read the images that are outside offload containers. */
  readonly reader: ModuleReader;
  readonly filesWithLinkedCode: string[] = [];
  readonly hostObjects: BinaryReader[] = [];
  /** Host objects that were built with `-flto`. */
  readonly hostModules: Module[] = [];
  readonly #imagesByPath = new Map<string, readonly Image[]>();
  /** The modules for another target that are neither in an archive nor have an offload section. */
  readonly #foreignModules: Module[] = [];

  constructor(options: LinkOptions, preservesFullIr = false) {
    this.reader = new ModuleReader(options, preservesFullIr);
  }

  get allImages(): Image[] {
    return [...this.#imagesByPath.values()].flat();
  }

  /** See `openFiles` for `isCommand`. */
  open(paths: readonly string[], isCommand: boolean): void {
    const unopened = paths.filter((path) => !this.#imagesByPath.has(path));
    for (const [path, file] of openFiles(unopened, isCommand)) {
      for (const name of file.filesWithLinkedCode) this.filesWithLinkedCode.push(name);
      for (const object of file.hostObjects) this.hostObjects.push(object);
      this.#imagesByPath.set(
        path,
        file.images.flatMap((image) => this.#extractDeviceImages(image, isCommand)),
      );
    }
  }

  /** Returns the device images of `files`, which must be open. */
  getImages(files: readonly (InputFile & { readonly isWholeArchive?: boolean })[]): InputImage[] {
    return files.flatMap(({ path, load, isWholeArchive = false }) =>
      (this.#imagesByPath.get(path) ?? []).map((image) => ({
        ...image,
        isWholeArchive,
        lazy: load === "if-needed" || (load === "needed-members" && image.inArchive === true),
      })),
    );
  }

  /** Device libraries are often older than the compiler, so the newest producer identifies the toolchain. */
  findNewestProducer(): { readonly major: number; readonly isSnapshot: boolean } | undefined {
    const producers = this.allImages.flatMap(({ bytes, file }) => {
      const producer = readProducer(bytes, file);
      const major = /^LLVM(\d+)/.exec(producer)?.[1];
      return major === undefined ? [] : { major: Number(major), isSnapshot: producer.includes("git") };
    });
    return producers.sort((left, right) => right.major - left.major)[0];
  }

  /** Among host objects, a module for another target is a host object built with -flto. Elsewhere it is an error. */
  checkForeignModules(): void {
    const hasHostObjects = this.allImages.some(({ driver }) => driver);
    const invalid = this.#foreignModules.find(({ header }) => !hasHostObjects || !header.triple);
    if (invalid) throw createNotAmdgpuError(invalid);
  }

  createNoDeviceCodeError(paths: readonly string[]): InputError {
    const [linked] = this.filesWithLinkedCode;
    const others = paths.length > 1 ? ", nor does any other input" : "";
    const cause = linked
      ? "its device code is machine code already: it was built without -fgpu-rdc, or is already linked"
      : "it is host code only, was built without -fgpu-rdc, or is already linked";
    return new NoDeviceLinkError(`contains no AMDGPU bitcode${others}; ${cause}`, linked ?? paths[0]);
  }

  /** Drops host code. An image outside an offload container is parsed to get its triple. */
  #extractDeviceImages(image: Image, isCommand: boolean): Image[] {
    if (image.driver || image.isMachineCode) return [image];
    if ((image.inArchive || isCommand) && !isModule(image)) return [];
    const module = this.reader.read(image);
    if (isAmdgpuTriple(module.header.triple)) return [image];
    this.hostModules.push(module);
    const sections = findEmbeddedSections(module);
    if (sections.length === 0 && !image.inArchive && !isCommand) this.#foreignModules.push(module);
    return sections.flatMap((bytes) => openContainers({ ...image, bytes }).images);
  }
}

/** The inputs or the command are valid, but there is no device link to simulate. */
export class NoDeviceLinkError extends InputError {}

/** Linkers skip archive members that are not objects, and a host link may name linker scripts. */
function isModule({ bytes }: Image): boolean {
  return (
    detectModuleFormat(bytes) !== "ll" ||
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes('target triple = "amdg')
  );
}
