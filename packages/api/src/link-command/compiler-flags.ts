// Parses the flags of clang and flang that decide the device link (clang/include/clang/Options/Options.td).
import { InputError } from "@lto-sim/ir";

/** The flags whose value is the next argument. An unlisted flag is assumed to have none. */
const SEPARATE_VALUE_FLAG = new RegExp(
  `^(-X(?!$).*|-[oxlLIDUBFJTuze]|-M[FJQT]|-mllvm|-mmlir|-target|-arch|-rpath|-framework|-module-dir|-resource-dir|` +
    `-dumpdir|-working-directory|-i(nclude|nclude-pch|macros|system|quote|dirafter|sysroot|prefix)|` +
    `--(sysroot|config|param|output|library-directory|for-linker|serialize-diagnostics))$`,
);
const JOINED_VALUE_FLAG = /^(-[lLx]|-o(?!ffload|bj)|-Wl,|--?[\w-]+=)(.*)$/s;
const SOURCE_FILE = /\.(c|cc|cpp|cxx|c\+\+|cu|hip|cl|f|for|f\d\d|s|i|ii)$/i;
const NO_LINK_FLAG =
  /^(-[cSE]|-MM?|-fsyntax-only|-###|--(version|help|precompile)|-dump(version|machine)|--?print-.*)$/;

export interface CompilerFlag {
  /** Empty for an input file. Includes the `=` or `,` before a joined value. */
  readonly name: string;
  readonly value: string;
}

export function parseCompilerFlags(args: readonly string[]): CompilerFlag[] {
  const words = args.values();
  return Array.from(words, (word) => {
    if (!/^-./.test(word)) return { name: "", value: word };
    if (!SEPARATE_VALUE_FLAG.test(word)) {
      const [, name = word, value = ""] = JOINED_VALUE_FLAG.exec(word) ?? [];
      return { name, value };
    }
    const { value } = words.next();
    if (value === undefined) throw new InputError(`${word} needs a value`);
    return { name: word, value };
  });
}

export function stopsBeforeLink(flags: readonly CompilerFlag[]): boolean {
  return flags.some(({ name }) => NO_LINK_FLAG.test(name));
}

/** Returns the first input that the command compiles, by its extension or a preceding `-x`. */
export function findSourceFile(flags: readonly CompilerFlag[]): string | undefined {
  let language = "none";
  return flags.find(({ name, value }) => {
    if (name === "-x") language = value;
    return name === "" && (language !== "none" || SOURCE_FILE.test(value));
  })?.value;
}

export function getValues(flags: readonly CompilerFlag[], ...names: string[]): string[] {
  return flags.filter(({ name }) => names.includes(name)).map(({ value }) => value);
}

/** ArgList::hasFlag: whether the last of the flags that match is the positive one. Undefined if none matches. */
export function getSwitch(flags: readonly CompilerFlag[], positive: RegExp, negative: RegExp): boolean | undefined {
  const last = flags.findLast(({ name }) => positive.test(name) || negative.test(name));
  return last && positive.test(last.name);
}

/** Returns the arguments that reach the host linker in order: input files, `-l`, `-Wl,` and `-Xlinker`. */
export function getHostLinkerArguments(flags: readonly CompilerFlag[]): string[] {
  return flags.flatMap(({ name, value }) => {
    if (name === "-Wl,") return value.split(",");
    if (name === "-l") return `-l${value}`;
    return ["", "-Xlinker", "--for-linker", "--for-linker="].includes(name) ? value : [];
  });
}

/** Driver::getOffloadArchs: the target IDs that the flags request, sorted. */
export function getOffloadArchitectures(flags: readonly CompilerFlag[]): string[] {
  const architectures = new Set<string>();
  for (const { name, value } of flags) {
    const isRemoval = /^--no-(offload|cuda-gpu)-arch=$/.test(name);
    const marchValue = name.startsWith("-Xopenmp-target") ? /^-march=(.*)/.exec(value)?.[1] : undefined;
    if (!isRemoval && marchValue === undefined && !/^--((offload|cuda-gpu)-arch|amdgpu-target)=$/.test(name)) continue;
    for (const architecture of (marchValue ?? value).split(",")) {
      if (!isRemoval) architectures.add(architecture);
      else if (architecture === "all") architectures.clear();
      else architectures.delete(architecture);
    }
  }
  return [...architectures].sort();
}

/** tools::addLTOOptions: the level that the linker receives for the last `-O` flag. */
export function getOptimizationLevel(flags: readonly CompilerFlag[]): string | undefined {
  const level = flags.findLast(({ name }) => /^-O(\d*|[sgz]|fast)$/.test(name))?.name.slice(2);
  if (level === undefined) return undefined;
  if (level === "" || level === "g") return "1";
  if (level === "s" || level === "z") return "2";
  return level === "fast" || Number(level) > 3 ? "3" : level;
}
