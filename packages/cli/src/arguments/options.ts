// The command line's view of the option table.
import type { CommandLineOption, OptionDescriptor, OptionValues } from "@lto-sim/amdgpu-target";
import { OPTIONS } from "@lto-sim/api";

export type Arguments = OptionValues<typeof OPTIONS> & {
  /** Inputs and other tools' flags, in order. */
  readonly rest: readonly string[];
  /** A link command, starting with its program. */
  readonly command?: readonly string[] | undefined;
  /** The command's own flags, as suggestions for a misspelled one. */
  readonly ownFlags: readonly string[];
};

export interface CommandOption extends CommandLineOption {
  readonly key: string;
  readonly type: OptionDescriptor["type"];
}

/** Returns the options that `command` accepts, with their help text for that command. */
export function getCommandOptions(command: string): CommandOption[] {
  return Object.entries<OptionDescriptor>(OPTIONS).flatMap(([key, { type, flag, default: value }]) => {
    if (!flag?.commands.includes(command)) return [];
    const defaultDescription = typeof value === "string" || typeof value === "number" ? String(value) : undefined;
    return { defaultDescription, ...flag, ...flag.helpOverrides?.[command], key, type };
  });
}

export function formatFlag(name: string): string {
  return name.length === 1 ? `-${name}` : `--${name}`;
}
