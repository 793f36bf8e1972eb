import { expandResponseFiles, formatSuggestion } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import { splitLinkCommand } from "../arguments/link-command.ts";
import { type Arguments, getCommandOptions } from "../arguments/options.ts";
import { parseArguments } from "../arguments/parse.ts";
import { type Command, COMMANDS } from "./commands.ts";

/** Expands response files, finds the command and parses its arguments. */
export function parseCommandLine(words: readonly string[]): { command: Command; args: Arguments } {
  // The command of `run` is passed on exactly as it is.
  const separator = words[0] === "run" ? words.indexOf("--") : -1;
  const [name = "", ...rest] = expandResponseFiles(separator < 0 ? words : words.slice(0, separator));
  const command = findCommand(name);
  if (name === "run") {
    const linkCommand = words.slice(separator + 1);
    return {
      command,
      args: {
        ...parseArguments(name, rest),
        command: separator >= 0 && linkCommand.length > 0 ? linkCommand : undefined,
      },
    };
  }
  const split = command.operands.includes("INPUT") ? splitLinkCommand(rest, getCommandOptions(name)) : { own: rest };
  return { command, args: { ...parseArguments(name, split.own), command: split.command } };
}

function findCommand(word: string): Command {
  const command = COMMANDS.find(({ name }) => name === word);
  if (command) return command;
  const isFlagOrFile = /^[-@]|[./]/.test(word);
  if (isFlagOrFile) throw new InputError(`a command comes first, as in lto-sim link ${word}; see --help`);
  const names = COMMANDS.map(({ name }) => name);
  throw new InputError(`unknown command '${word}'${formatSuggestion(word, names) || "; see --help"}`);
}
