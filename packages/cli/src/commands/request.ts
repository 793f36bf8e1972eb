// Converts parsed arguments to the inputs and options of the API.
import type { OptionValues } from "@lto-sim/amdgpu-target";
import { API_OPTIONS, type Input, isCompleteLinkLine, omitUndefined, readLinkLine } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import { findProgramKind } from "../arguments/link-command.ts";
import type { Arguments } from "../arguments/options.ts";
import { printError, showProgress } from "../system/terminal.ts";

export type ApiOptions = OptionValues<typeof API_OPTIONS>;

/** The result contains only the options that were given. */
export function getApiOptions(args: Arguments): ApiOptions {
  const { workaround, placement, optimization, debugPassManager } = args;
  if (workaround && placement !== undefined && placement !== "codegen") {
    throw new InputError(`--workaround means --lds-placement codegen, not ${placement}`);
  }
  return omitUndefined({
    ...Object.fromEntries(Object.entries(args).filter(([key]) => key in API_OPTIONS)),
    codegenOptimization: optimization,
    placement: workaround ? "codegen" : placement,
    onProgress: showProgress,
    onPass: debugPassManager ? printError : undefined,
  });
}

/** lto-sim's own options override the linker's, regardless of their position. */
export function parseLinkRequest(args: Arguments): { inputs: Input[]; options: ApiOptions } {
  const namesLinker = findProgramKind(args.rest[0]) === "lld";
  const isLinkerCommand = !args.command && (namesLinker || isCompleteLinkLine(args.rest));
  const command = isLinkerCommand ? [...(namesLinker ? [] : ["ld.lld"]), ...args.rest] : args.command;
  // The linker's line is parsed here too, for the suggestions of own options and for the pass trace.
  const { inputs, options, debugPassManager } = readLinkLine(args.rest.slice(namesLinker ? 1 : 0), {
    ownOptions: args.ownFlags,
    isComplete: isLinkerCommand,
  });
  return {
    inputs: [...(command ? [{ command }] : []), ...(isLinkerCommand ? [] : inputs)],
    options: {
      ...(!isLinkerCommand && options),
      onPass: debugPassManager ? printError : undefined,
      ...getApiOptions(args),
    },
  };
}
