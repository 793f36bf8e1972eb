import { createRequire } from "node:module";
import { HELP_GROUPS, type OptionHelp } from "@lto-sim/amdgpu-target";
import type { Argv } from "yargs";
import manifest from "../../../../package.json" with { type: "json" };
import { getCommandOptions } from "../arguments/options.ts";
import { type Command, COMMANDS } from "./commands.ts";

declare module "yargs" {
  // Its published types lack this method.
  interface Argv {
    usageConfiguration(configuration: { "hide-types": boolean }): this;
  }
}

/** Whether `args` request the help, the version or shell completions. */
export function isHelpRequest(args: readonly string[]): boolean {
  const [first = "help"] = args;
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return (
    ["help", "completion", "--get-yargs-completions"].includes(first) ||
    flags.some((flag) => /^--?(h|help|version)$/.test(flag))
  );
}

/** Prints the help, the version, the completion script or completions, whichever `args` ask for. */
export function printHelp(args: readonly string[]): void {
  // It is a bundle of its own, since every command would otherwise load its bytecode.
  const { default: yargs } = createRequire(import.meta.filename)("./yargs.js") as typeof import("../entries/yargs.ts");
  const [first = "help", ...rest] = args;
  const program = yargs(first === "help" ? [...rest, "--help"] : args)
    .scriptName("lto-sim")
    .version(manifest.version)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(process.stdout.columns || 100, 120))
    .parserConfiguration({ "short-option-groups": false, "camel-case-expansion": false })
    .usageConfiguration({ "hide-types": true })
    .exitProcess(false)
    .usage("$0 COMMAND [options]\n\nSimulates the AMDGPU LTO link from real bitcode.")
    .example("$0 link build", "Will it link, and with how much LDS?")
    .example("$0 explain advect build", "Why does this kernel need so much?")
    .example("$0 bench build", "Why is the link slow?")
    .epilogue("lto-sim COMMAND --help lists a command's options.");
  for (const command of COMMANDS) {
    program.command(command.name, command.description, (builder) => describeCommand(builder, command));
  }
  program.completion("completion", "Print a script that completes commands and options in bash or zsh").parseSync();
}

function describeCommand(builder: Argv, { name, operands, description, examples, epilogue }: Command): Argv {
  builder.usage(`$0 ${name} ${operands} [options]\n\n${description}`);
  const optionsByGroup = Map.groupBy(getCommandOptions(name), ({ group }) => group);
  for (const option of HELP_GROUPS.flatMap((group) => optionsByGroup.get(group) ?? [])) {
    const choices = Array.isArray(option.type) ? option.type.map(String) : undefined;
    const type = option.type === "boolean" ? "boolean" : "string";
    builder.option(option.name, { type, choices, description: formatOptionHelp(option, choices), group: option.group });
  }
  for (const [example, purpose] of examples) builder.example(`$0 ${example}`, purpose);
  return epilogue === undefined ? builder : builder.epilogue(epilogue);
}

/** yargs would put choices and defaults in a column of brackets that doubles the length of the help. */
function formatOptionHelp(
  { description, defaultDescription }: OptionHelp,
  choices: readonly string[] | undefined,
): string {
  const values = choices ? `: ${choices.join("|")}` : "";
  return `${description}${values}${defaultDescription === undefined ? "" : ` (default: ${defaultDescription})`}`;
}
