// The description of one option, from which parsing, help, validation, types and the real linker's flags are derived.
import type { Behaviours } from "./behaviours.ts";

interface ScalarValues {
  boolean: boolean;
  string: string;
  /** Not negative. */
  integer: number;
  /** An integer; the command line also accepts a `K`, `M` or `G` suffix. */
  bytes: number;
  /** Not negative. */
  decimal: number;
  /** Finite and greater than 0. */
  scale: number;
  /** Separated by commas on the command line. */
  integers: readonly number[];
  /** Separated by commas on the command line. */
  strings: readonly string[];
  /** Each element is a flag followed by its values. */
  flags: readonly (readonly string[])[];
  behaviours: Partial<Behaviours>;
  /** `[KERNEL=]BYTES` on the command line. An entry without `kernel` applies to each kernel that has none of its own. */
  kernelBytes: readonly { readonly kernel?: string; readonly bytes: number }[];
  callback: (text: string) => void;
}

/** The name of a type, or the list of the permitted values. */
export type OptionType = keyof ScalarValues | readonly (string | number)[];

/** The `cl::opt` that sets the option in LLVM. */
export interface LlvmOption {
  readonly name: string;
  /** LLVM's default for the option's value, which is not passed to the linker. */
  readonly default?: string | number | boolean;
  /** The `cl::opt` is true when the option is false. */
  readonly isInverted?: boolean;
  /** For a boolean option whose `cl::opt` is an integer: the integer that means true. */
  readonly trueValue?: number;
  /** clang passes it only to a ThinLTO link. */
  readonly isThinOnly?: boolean;
}

export const HELP_GROUPS = ["The link:", "LDS:", "Checks:", "This machine:", "Output:"] as const;

export interface OptionHelp {
  readonly description: string;
  readonly defaultDescription?: string;
}

export interface CommandLineOption extends OptionHelp {
  /** Without dashes. */
  readonly name: string;
  readonly group: (typeof HELP_GROUPS)[number];
  readonly commands: readonly string[];
  /** By command, where the help text differs. */
  readonly helpOverrides?: Readonly<Record<string, Partial<OptionHelp>>>;
}

export interface OptionDescriptor {
  /** A table makes the option a nested record. */
  readonly type: OptionType | OptionTable;
  readonly default?: unknown;
  /** The library functions that accept the option. Default: all. */
  readonly functions?: readonly string[];
  readonly flag?: CommandLineOption;
  readonly llvm?: LlvmOption;
}

export interface OptionTable {
  readonly [key: string]: OptionDescriptor;
}

type OptionValue<Type> = Type extends keyof ScalarValues
  ? ScalarValues[Type]
  : Type extends readonly (infer Choice)[]
    ? Choice
    : Type extends OptionTable
      ? OptionValues<Type>
      : never;

export type OptionValues<Table extends OptionTable> = {
  readonly [Key in keyof Table]?: OptionValue<Table[Key]["type"]>;
};

/** `OptionValues` in which each option that has a default is present. */
export type ResolvedValues<Table extends OptionTable> = OptionValues<Table> & {
  readonly [Key in keyof Table as "default" extends keyof Table[Key] ? Key : never]: OptionValue<Table[Key]["type"]>;
};

export function isOptionTable(type: OptionDescriptor["type"]): type is OptionTable {
  return typeof type === "object" && !Array.isArray(type);
}

export function getDefaultValues<Table extends OptionTable>(table: Table): ResolvedValues<Table> {
  const entries = Object.entries(table).filter(([, descriptor]) => "default" in descriptor);
  return Object.fromEntries(entries.map(([key, descriptor]) => [key, descriptor.default])) as ResolvedValues<Table>;
}

/** The commands that simulate a link under one placement of LDS lowering. */
export const PLACEMENT_COMMANDS = ["link", "explain", "bench", "verify"] as const;
/** The commands that simulate a link. */
export const LINK_COMMANDS = [...PLACEMENT_COMMANDS, "compare", "run"] as const;
/** The commands that run passes. */
export const PASS_COMMANDS = [...LINK_COMMANDS, "opt"] as const;
