// Flang's unique names: `_Q`, then scopes and an entity, each an upper-case tag and a lower-case identifier. See
// fir::NameUniquer::deconstruct.
import { createIdentifier, createNested, createSequence, type Node } from "./itanium/nodes.ts";
import type { ParsedEncoding } from "./itanium/parser.ts";

const MAIN_PROGRAM = "main";
const COMPONENT = /(EC|CT|DT|KN|[MSFBPETCNKY])([a-z0-9_$X]*)/gy;
const ENTITY_PREFIXES: Record<string, string> = {
  CT: "type descriptor for ",
  DT: "dispatch table for ",
  C: "common block ",
  N: "namelist ",
};

/** Returns `module::procedure::entity`. Block numbers are omitted. */
export function parseFlangName(symbol: string): ParsedEncoding | undefined {
  if (symbol.startsWith("_QQmain")) return { tree: createIdentifier(MAIN_PROGRAM), suffix: symbol.slice(7) };
  if (!symbol.startsWith("_Q")) return undefined;
  let name: Node | undefined;
  let [length, prefix, isComplete] = [2, "", false];
  const kinds: Node[] = [];
  for (const [component, tag = "", identifier = ""] of symbol.slice(2).matchAll(COMPONENT)) {
    length += component.length;
    if (tag.startsWith("K")) kinds.push(createIdentifier(tag === "KN" ? `-${identifier}` : identifier));
    else if (tag !== "B") {
      // `X` stands for the period in the names that the compiler generates.
      name = createNested(
        name,
        createIdentifier(identifier.replaceAll("X", ".") || (tag === "F" ? MAIN_PROGRAM : "//")),
      );
      prefix = ENTITY_PREFIXES[tag] ?? "";
      isComplete = !"MSF".includes(tag);
    }
  }
  const suffix = symbol.slice(length);
  if (!name || !isComplete || !/^(\.|$)/.test(suffix)) return undefined;
  const entity: Node = kinds.length > 0 ? { kind: "template", name, arguments: kinds } : name;
  return { tree: prefix === "" ? entity : createSequence([prefix, entity]), suffix };
}
