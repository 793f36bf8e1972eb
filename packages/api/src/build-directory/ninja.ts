// The link rules in the build.ninja that CMake generates.
import { InputError } from "@lto-sim/ir";
import { resolveCommandPath } from "../link-command/libraries.ts";
import { splitArguments } from "../link-command/response-files.ts";
import { readText } from "../system/files.ts";
import { type LinkRule, splitShellCommands } from "./link-rule.ts";

const LINKER_RULE = /_(EXECUTABLE|(SHARED|MODULE)_LIBRARY)_LINKER__/;

interface Statement {
  /** The unindented line. */
  readonly head: string;
  /** The indented lines, by name, with variables not yet expanded. */
  readonly bindings: Map<string, string>;
}

function parseBinding(line: string): [name: string, value: string] | undefined {
  const [, name, value = ""] = /^\s*([\w.-]+)\s*= *(.*)$/.exec(line) ?? [];
  return name === undefined ? undefined : [name, value];
}

/** Resolves the escapes and variables of `text`. */
function expandVariables(text: string, getVariable: (name: string) => string = () => ""): string {
  return text.replaceAll(
    /\$(?:([ :$])|\{([\w.-]+)\}|([\w-]+))/g,
    (_, escaped?: string, braced?: string, plain?: string) => escaped ?? getVariable(braced ?? plain ?? ""),
  );
}

/** Yields the statements of `file` and of the files that it includes. */
function* readStatements(file: string, directory: string, visited = new Set<string>()): Generator<Statement> {
  const path = resolveCommandPath(directory, file);
  if (visited.has(path)) throw new InputError("is included more than once", path);
  visited.add(path);
  const text = readText(path).replaceAll(/\$\$|\$\r?\n */g, (escape) => (escape === "$$" ? escape : ""));
  for (const block of text.split(/\r?\n(?! )/)) {
    const [head = "", ...lines] = block.split(/\r?\n/);
    const included = /^(?:include|subninja) (.*)/.exec(head)?.[1];
    if (included !== undefined) yield* readStatements(expandVariables(included), directory, visited);
    else
      yield {
        head,
        bindings: new Map(lines.flatMap((line) => [parseBinding(line) ?? []].filter((pair) => pair.length === 2))),
      };
  }
}

export function readNinjaRules(directory: string): LinkRule[] {
  const variables = new Map<string, string>();
  const getGlobalVariable = (name: string) => variables.get(name) ?? "";
  const ruleBindings = new Map<string, Statement["bindings"]>();
  const rules: LinkRule[] = [];
  for (const { head, bindings } of readStatements("build.ninja", directory)) {
    const assignment = parseBinding(head);
    if (assignment) variables.set(assignment[0], expandVariables(assignment[1], getGlobalVariable));
    if (!LINKER_RULE.test(head)) continue;
    const [keyword, ...tokens] = head.match(/:|(?:\$.|[^ :$])+/g) ?? [];
    if (keyword === "rule") ruleBindings.set(tokens[0] ?? "", bindings);
    if (keyword !== "build") continue;
    const [ruleName = "", ...dependencies] = tokens.slice(tokens.indexOf(":") + 1);
    const rule = ruleBindings.get(ruleName);
    if (!rule) continue;

    const end = dependencies.findIndex((token) => token.startsWith("|"));
    const inputs = dependencies
      .slice(0, end < 0 ? undefined : end)
      .map((token) => expandVariables(token, getGlobalVariable).replaceAll(/[\s"'\\]/g, "\\$&"));
    const getVariable = (name: string): string => {
      if (name === "in" || name === "in_newline") return inputs.join(" ");
      const value = bindings.get(name);
      return value === undefined ? getGlobalVariable(name) : expandVariables(value, getGlobalVariable);
    };
    const expandRule = (name: string) => splitArguments(expandVariables(rule.get(name) ?? "", getVariable));
    // Ninja writes the response file just before the link, and deletes it after a successful one.
    const responseFile = `@${expandRule("rspfile").join(" ")}`;
    const words = expandRule("command").flatMap((word) =>
      word === responseFile ? expandRule("rspfile_content") : word,
    );
    const target = /([^/]+)\.dir(\/[^/]*)?$/.exec(splitArguments(getVariable("OBJECT_DIR")).join(" "))?.[1] ?? ruleName;
    rules.push({ target, directory, commands: splitShellCommands(words) });
  }
  return rules;
}
