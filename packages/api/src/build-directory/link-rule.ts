/** How a build system links one executable or shared library. */
export interface LinkRule {
  readonly target: string;
  readonly directory: string;
  /** The words of each shell command that the rule runs, with its response file expanded. */
  readonly commands: readonly (readonly string[])[];
}

/** Splits the words of a shell line at each `&&`. */
export function splitShellCommands(words: readonly string[]): string[][] {
  const commands: string[][] = [[]];
  for (const word of words) {
    if (word === "&&") commands.push([]);
    else commands.at(-1)?.push(word);
  }
  return commands.filter((command) => command.length > 0);
}
