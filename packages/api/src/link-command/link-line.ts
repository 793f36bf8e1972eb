// Parses the arguments that are not lto-sim's own options: the inputs and the flags of ld.lld.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { InputError, OPTIMIZATION_LEVELS } from "@lto-sim/ir";
import { LTO_MODES } from "@lto-sim/lto-driver";
import { applyLlvmFlag, type SettingOverrides, splitFlag } from "../options/llvm-options.ts";
import { createUnknownOptionError } from "../options/suggest.ts";
import type { InputFile, LinkOptions } from "../options/types.ts";
import { parseChoice, parseWholeNumber } from "../options/values.ts";
import { findLibrary, listLibraryFileNames, resolveCommandPath } from "./libraries.ts";
import { IGNORED_FLAGS, IGNORED_PLUGIN_OPTIONS, UNMODELLED_FLAGS } from "./linker-flags.ts";
import { readScriptInputs } from "./linker-script.ts";

export interface LinkLine {
  readonly inputs: InputFile[];
  readonly options: LinkOptions;
  readonly debugPassManager: boolean;
  /** The linker writes the optimized bitcode, and stops. */
  readonly skipsCodegen: boolean;
}

const MAX_SCRIPT_DEPTH = 16;
const SHARED_FLAG = /^--?(shared|Bshareable)$/;

/**
 * For a complete linker command line, omitted flags have ld.lld's defaults rather than the values that clang passes.
 */
const LINKER_DEFAULTS: SettingOverrides = {
  internalize: false,
  allowUndefined: true,
  importTuning: { forceImportAll: false, functionsBecomeLocal: false, ldsBecomesLocal: false },
};

/** Removes ld.lld's own `-O`, which controls string merging and not LTO. Clang places it between `-shared` and `-o`. */
export function removeLinkerOptimizationLevel(args: readonly string[]): string[] {
  const start = args.findIndex((argument) => SHARED_FLAG.test(argument));
  const end = start < 0 ? start : args.indexOf("-o", start);
  return args.filter((argument, index) => index < start || index > end || !/^-O\d+$/.test(argument));
}

/** Whether `args`, which lack the linker's name, are the whole command line of a device link. */
export function isCompleteLinkLine(args: readonly string[]): boolean {
  return args.some((argument) => SHARED_FLAG.test(argument));
}

export interface LinkLineContext {
  /** The suggestions for a misspelled flag. */
  readonly ownOptions?: readonly string[];
  /** Omitted flags have the defaults of ld.lld. */
  readonly isComplete?: boolean;
  /** The working directory. */
  readonly directory?: string | undefined;
}

/** `args` does not include the name of the linker. */
export function readLinkLine(args: readonly string[], context: LinkLineContext = {}): LinkLine {
  return new LinkLineReader(args, context).read();
}

class LinkLineReader {
  readonly #arguments: Iterator<string, undefined> & Iterable<string>;
  readonly #context: LinkLineContext;
  readonly #settings: SettingOverrides;
  readonly #inputs: { name: string; isLibrary: boolean; load: "all" | "needed-members" | "if-needed" }[] = [];
  readonly #libraryDirectories: string[] = [];
  readonly #llvmFlags: string[] = [];
  readonly #unmodelled: string[][] = [];
  readonly #savedWholeArchive: boolean[] = [];
  #wholeArchive: boolean;
  #inLibrary = false;
  #debugPassManager = false;
  #skipsCodegen = false;
  #linkerGpu: string | undefined;
  #sysroot: string | undefined;

  constructor(args: readonly string[], context: LinkLineContext) {
    this.#arguments = args.values();
    this.#context = context;
    this.#settings = context.isComplete ? { ...LINKER_DEFAULTS } : {};
    this.#wholeArchive = !context.isComplete;
  }

  read(): LinkLine {
    for (const argument of this.#arguments) {
      if (/^-./.test(argument)) this.#readFlag(argument);
      else this.#addInput(argument, false);
    }
    this.#readLlvmFlags();
    const { optimization, codegenOptimization } = this.#settings;
    // args::getCGOptLevel in lld: without --lto-CGO, codegen optimizes even at --lto-O0.
    if (codegenOptimization === undefined && optimization !== undefined && optimization < 2) {
      this.#settings.codegenOptimization = 2;
    }
    return {
      inputs: this.#inputs.flatMap(({ name, isLibrary, load }) =>
        this.#expandScript(isLibrary ? this.#findLibrary(name) : this.#findFile(name)).map((path) => ({ path, load })),
      ),
      options: { ...this.#settings, linkerGpu: this.#linkerGpu, unmodelledFlags: this.#unmodelled },
      debugPassManager: this.#debugPassManager,
      skipsCodegen: this.#skipsCodegen,
    };
  }

  #readFlag(argument: string): void {
    // The `=` of `-L=/lib` belongs to the directory.
    const { name, value } = splitFlag(argument.replace(/^-L=/, "-L=="));
    const takeValue = () => value ?? this.#takeValue(argument);
    if (this.#readSimulatedFlag(name, takeValue)) return;

    const unmodelled = UNMODELLED_FLAGS.get(name);
    const ignored = IGNORED_FLAGS.get(name);
    if (unmodelled) {
      this.#unmodelled.push(unmodelled.takesValue && value === undefined ? [argument, takeValue()] : [argument]);
    } else if (ignored) {
      if (ignored.takesValue) takeValue();
    } else if (!(name.startsWith("no-") && IGNORED_FLAGS.has(name.slice(3))) && !this.#readJoinedFlag(argument)) {
      throw createUnknownOptionError(argument, this.#context.ownOptions ?? []);
    }
  }

  #readSimulatedFlag(name: string, takeValue: () => string): boolean {
    const chosen = this.#settings;
    const actions: Record<string, () => unknown> = {
      L: () => this.#libraryDirectories.push(takeValue()),
      "library-path": () => this.#libraryDirectories.push(takeValue()),
      l: () => this.#addInput(takeValue(), true),
      library: () => this.#addInput(takeValue(), true),
      sysroot: () => (this.#sysroot = takeValue()),
      "whole-archive": () => (this.#wholeArchive = true),
      "no-whole-archive": () => (this.#wholeArchive = false),
      "push-state": () => this.#savedWholeArchive.push(this.#wholeArchive),
      "pop-state": () => (this.#wholeArchive = this.#savedWholeArchive.pop() ?? this.#wholeArchive),
      "start-lib": () => (this.#inLibrary = true),
      "end-lib": () => (this.#inLibrary = false),
      shared: () => undefined,
      Bshareable: () => undefined,
      "no-undefined": () => (chosen.allowUndefined = false),
      "warn-unresolved-symbols": () => (chosen.allowUndefined = true),
      "unresolved-symbols": () => (chosen.allowUndefined = /^ignore-(all|in-object-files)$/.test(takeValue())),
      "allow-multiple-definition": () => (chosen.allowMultipleDefinition = true),
      "no-allow-multiple-definition": () => (chosen.allowMultipleDefinition = false),
      z: () => this.#readKeyword(takeValue()),
      "lto-partitions": () => (chosen.partitions = parseWholeNumber("--lto-partitions", takeValue())),
      "lto-debug-pass-manager": () => (this.#debugPassManager = true),
      "lto-emit-llvm": () => (this.#skipsCodegen = true),
      lto: () => this.#readLtoMode(takeValue()),
      "plugin-opt": () => this.#readPluginOption(takeValue()),
      mllvm: () => this.#llvmFlags.push(takeValue()),
    };
    if (!Object.hasOwn(actions, name)) return false;
    actions[name]?.();
    return true;
  }

  /** Parses a flag whose value follows without `=` or a space. */
  #readJoinedFlag(argument: string): boolean {
    const [, flag, value = ""] =
      /^(--?lto-O|--?lto-CGO|-[Llz](?!ds-|to-)|-[ouyeT](?![a-z]+-)|-m(?=elf))(.+)$/s.exec(argument) ?? [];
    if (flag === undefined) return false;
    if (flag.endsWith("CGO")) this.#settings.codegenOptimization = parseChoice(flag, value, OPTIMIZATION_LEVELS);
    else if (flag.endsWith("O")) this.#settings.optimization = parseChoice(flag, value, OPTIMIZATION_LEVELS);
    else if (UNMODELLED_FLAGS.has(flag.slice(1))) this.#unmodelled.push([argument]);
    else this.#readSimulatedFlag(flag.slice(1), () => value);
    return true;
  }

  #readLtoMode(mode: string): void {
    this.#settings.lto = mode === "default" ? undefined : parseChoice("--lto", mode, LTO_MODES);
    this.#settings.requiresUnifiedLto = mode !== "default";
  }

  #readKeyword(keyword: string): void {
    if (keyword === "defs" || keyword === "undefs") this.#settings.allowUndefined = keyword === "undefs";
    if (keyword === "muldefs") this.#settings.allowMultipleDefinition = true;
  }

  #readPluginOption(option: string): void {
    if (option.startsWith("-")) this.#llvmFlags.push(option);
    else if (option.startsWith("mcpu=")) this.#llvmFlags.push(`-${option}`);
    else if (/^(O\d|debug-pass-manager|emit-llvm)$/.test(option)) this.#readFlag(`--lto-${option}`);
    else if (option.startsWith("lto-partitions=")) this.#readFlag(`--${option}`);
    else if (!IGNORED_PLUGIN_OPTIONS.test(option)) this.#unmodelled.push([`-plugin-opt=${option}`]);
  }

  #readLlvmFlags(): void {
    const flags = this.#llvmFlags.values();
    const features = new Map<string | undefined, string | undefined>();
    for (const flag of flags) {
      const { name, value = "" } = splitFlag(flag);
      if (name === "mcpu") {
        this.#linkerGpu = value;
      } else if (name === "mattr") {
        const others = value.split(",").filter((feature) => !/^[+-](xnack|sramecc)$/.test(feature));
        for (const [, sign, feature] of value.matchAll(/([+-])(xnack|sramecc)(?=,|$)/g)) features.set(feature, sign);
        if (others.length > 0) this.#unmodelled.push(["-mllvm", `-mattr=${others.join(",")}`]);
      } else if (!applyLlvmFlag(flag, this.#settings, () => flags.next().value ?? "")) {
        this.#unmodelled.push(["-mllvm", flag]);
      }
    }
    for (const [feature, sign] of features) this.#linkerGpu &&= `${this.#linkerGpu}:${feature}${sign}`;
  }

  #takeValue(flag: string): string {
    const { value } = this.#arguments.next();
    if (value === undefined) throw new InputError(`${flag} needs a value`);
    return value;
  }

  #addInput(name: string, isLibrary: boolean): void {
    const load = this.#inLibrary ? "if-needed" : this.#wholeArchive ? "all" : "needed-members";
    this.#inputs.push({ name, isLibrary, load });
  }

  #findLibrary(name: string): string {
    const files = listLibraryFileNames(name, [".a"]);
    const { directory } = this.#context;
    const path = findLibrary(files, {
      libraryDirectories: this.#libraryDirectories,
      sysroot: this.#sysroot,
      directory,
    });
    if (path === undefined)
      throw new InputError(`unable to find library -l${name}: ${files.join()} is in no -L directory`);
    return path;
  }

  #findFile(name: string): string {
    const path = resolveCommandPath(this.#context.directory, name);
    if (!this.#context.isComplete || existsSync(path)) return path;
    throw new InputError("no such file or directory; to keep the linker's inputs, build with -v -save-temps", path);
  }

  /** ScriptParser::addFile: a relative path is tried beside the script, in the working directory, then after `-L`. */
  #expandScript(path: string, enclosing: readonly string[] = []): string[] {
    const names = readScriptInputs(path);
    if (!names) return [path];
    if (enclosing.includes(path) || enclosing.length > MAX_SCRIPT_DEPTH) {
      throw new InputError(`linker scripts include each other, or nest more than ${MAX_SCRIPT_DEPTH} deep`, path);
    }
    const libraryDirectories = [resolve(dirname(path)), ".", ...this.#libraryDirectories];
    const findFile = (name: string) =>
      name.startsWith("-l")
        ? this.#findLibrary(name.slice(2))
        : (!isAbsolute(name) && findLibrary([name], { ...this.#context, libraryDirectories })) || name;
    return names.flatMap((name) => this.#expandScript(findFile(name), [...enclosing, path]));
  }
}
