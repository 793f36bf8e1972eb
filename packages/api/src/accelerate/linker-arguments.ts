// Divides an ld.lld command into the flags for compiling a group and those for linking the groups' objects.
import { existsSync } from "node:fs";
import { InputError } from "@lto-sim/ir";
import { IGNORED_FLAGS, UNMODELLED_FLAGS } from "../link-command/linker-flags.ts";
import { splitFlag } from "../options/llvm-options.ts";
import { hasReplacementCharacter } from "../system/shell.ts";

export interface LinkerArguments {
  readonly output: string;
  /** The flags that affect optimization and code generation, except the partition count. */
  readonly ltoFlags: readonly string[];
  /** All other flags, without the inputs and the output. */
  readonly linkFlags: readonly string[];
  /** From `--threads`. */
  readonly threadCount: number | undefined;
}

const OTHER_FLAGS_WITH_VALUE = new Set([
  "L",
  "library-path",
  "l",
  "library",
  "z",
  "mllvm",
  "plugin-opt",
  "lto-partitions",
  "unresolved-symbols",
]);
/** A one-letter flag whose value follows without a separator, as `readLinkLine` recognizes it. */
const JOINED_FLAG = /^(-[ouyeT])(?![a-z]+-)(.+)$/s;
const INPUT_FLAG = /^(l|library|(no-)?whole-archive|(start|end)-(lib|group)|[()]|(push|pop)-state)$/;
const OBSOLETE_FLAG = /^(flavor|rsp-quoting|save-temps|(plugin-opt=)?lto-partitions|plugin-opt=save-temps)(=|$)/;
const LTO_FLAG = /^(plugin-opt|mllvm|lto-.*|disable-verify|m|melf.*|w|no-warnings)$/;
/** Flags that request another kind of output, or a report on the original inputs or on one optimizer run. */
const UNSUPPORTED_FLAG = new RegExp(
  "^(plugin-opt=-*|mllvm=-*|lto-)?(emit-(llvm|asm)|obj-path|dwo_dir|opt-remarks-|pass-remarks|print-|debug-pass|stats|time-)" +
    "|^(dependency-file|reproduce|why-extract|why-live|cref|trace|trace-symbol|t|y|M|Map|oformat|lto)(=|$)",
);
/** The only unmodelled flag that changes neither symbol resolution nor LTO. */
const GARBAGE_COLLECTION_FLAG = "gc-sections";

function isKnownFlag(argument: string): boolean {
  const { name } = splitFlag(argument);
  return IGNORED_FLAGS.has(name) || UNMODELLED_FLAGS.has(name) || OTHER_FLAGS_WITH_VALUE.has(name);
}

function takesValue(name: string): boolean {
  return (
    OTHER_FLAGS_WITH_VALUE.has(name) || ((IGNORED_FLAGS.get(name) ?? UNMODELLED_FLAGS.get(name))?.takesValue ?? false)
  );
}

/** The cache key cannot cover a file that an LLVM option reads, and the groups would overwrite one that it writes. */
function namesFile(option: string): boolean {
  const value = option.split("=").slice(1).join("=");
  return value.includes("/") || existsSync(value);
}

/** `args` has no response files. Throws an `InputError` for a flag that the groups cannot honour. */
export function divideLinkerArguments(args: readonly string[]): LinkerArguments {
  const lossy = args.find(hasReplacementCharacter);
  if (lossy !== undefined) throw new InputError(`the argument ${lossy} is not valid UTF-8`);
  const ltoFlags: string[] = [];
  const linkFlags: string[] = [];
  let output = "a.out";
  let threadCount: number | undefined;
  const remaining = args.values();
  for (const argument of remaining) {
    if (!argument.startsWith("-")) continue;
    const { name, value: joinedValue } = splitFlag(
      isKnownFlag(argument) ? argument : argument.replace(JOINED_FLAG, "$1=$2"),
    );
    const words = joinedValue === undefined && takesValue(name) ? [argument, remaining.next().value ?? ""] : [argument];
    const value = joinedValue ?? words[1];
    const normalized = value === undefined ? name : `${name}=${value}`;
    const isUnmodelled = UNMODELLED_FLAGS.has(name) && name !== GARBAGE_COLLECTION_FLAG;
    if (isUnmodelled || UNSUPPORTED_FLAG.test(normalized) || (LTO_FLAG.test(name) && namesFile(value ?? ""))) {
      throw new InputError(`${words.join(" ")} applies to the link as a whole`);
    }
    if (name === "threads") threadCount = Number(value) || undefined;
    if (name === "o" || name === "output") output = value ?? output;
    else if (OBSOLETE_FLAG.test(normalized) || INPUT_FLAG.test(name)) continue;
    else if (LTO_FLAG.test(name)) ltoFlags.push(...words);
    else if (!argument.startsWith("-l")) linkFlags.push(...words);
  }
  if (!linkFlags.some((flag) => /^--?(shared|Bshareable)$/.test(flag))) throw new InputError("the link has no -shared");
  return { output, ltoFlags, linkFlags, threadCount };
}
