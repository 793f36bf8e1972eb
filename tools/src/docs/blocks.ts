// Extracts commands from a Markdown page. Tests run `console` and `js` blocks and check the flags in `sh` blocks.

export interface DocumentedCommand {
  readonly command: string;
  /** The expected output lines. `...` matches any lines. */
  readonly output: readonly string[];
  /** The verbatim text of the command and its output. */
  readonly source: string;
}

export function findCodeBlocks(page: string, language: string): string[] {
  return [...page.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].flatMap(([, kind, body = ""]) =>
    kind === language ? body : [],
  );
}

export function findConsoleCommands(page: string): DocumentedCommand[] {
  return findCodeBlocks(page, "console").flatMap((block) =>
    block.split(/^(?=\$ )/m).map((source) => {
      const [, command, output = ""] = /^\$ ((?:.*\\\n)*.*)\n([^]*)$/.exec(source) ?? [];
      if (command === undefined) throw new Error(`a console block must start with "$ ": ${source}`);
      return { command, output: output.trim() === "" ? [] : output.trimEnd().split("\n"), source };
    }),
  );
}

/** Returns each `lto-sim` invocation in an `sh` block, with its long options. */
export function findShellCommands(page: string): { name: string; flags: string[] }[] {
  const text = findCodeBlocks(page, "sh").join("").replaceAll("\\\n", " ");
  return Array.from(text.matchAll(/(?:^|[\s(])lto-sim ([a-z]+)([^\n|;&#>]*)/gm), ([, name = "", rest = ""]) => ({
    name,
    flags: rest.match(/(?<=\s)--[a-z][\w-]*/g) ?? [],
  }));
}

const CODE_BLOCK = /^```[^]*?^```$/gm;

/** Returns the link targets in `page` that have no URL scheme. */
export function findLocalLinks(page: string): { path: string; anchor?: string }[] {
  const links = page.replace(CODE_BLOCK, "").matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g);
  return Array.from(links, ([, path = "", anchor]) => ({ path, anchor }));
}

export function findAnchors(page: string): string[] {
  const headings = page.replace(CODE_BLOCK, "").match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}
