// Replaces `Op.Add` with its number, as a compiler does for enums, so that V8 turns a `switch` into a jump table.
import { runInNewContext } from "node:vm";
import { type Node, type ObjectExpression, parseSync, Visitor } from "oxc-parser";

function isConstantNumber(node: Node): boolean {
  if (node.type === "Literal") return typeof node.value === "number";
  if (node.type === "UnaryExpression") return node.operator === "-" && isConstantNumber(node.argument);
  if (node.type !== "BinaryExpression") return false;
  return ["<<", "|", "+", "-"].includes(node.operator) && isConstantNumber(node.left) && isConstantNumber(node.right);
}

function isNumberTable({ properties }: ObjectExpression): boolean {
  return properties.every(
    (property) => property.type === "Property" && !property.computed && isConstantNumber(property.value),
  );
}

/** `bundle` is esbuild's output, in which no nested declaration shadows a top-level name. */
export function inlineNumberTables(bundle: string): string {
  const tables = new Map<string, Record<string, number>>();
  const mutated = new Set<string>();
  const members: { start: number; end: number; table: string; key: string }[] = [];
  const markMutated = (target: Node): void => {
    const object = target.type === "MemberExpression" ? target.object : target;
    if (object.type === "Identifier") mutated.add(object.name);
  };
  const { program } = parseSync("bundle.js", bundle, { preserveParens: false });
  // The command's bundle is one function expression.
  const [first] = program.body;
  const wrapper =
    first?.type === "ExpressionStatement" && first.expression.type === "FunctionExpression" && first.expression;
  for (const statement of (wrapper && wrapper.body?.body) || program.body) {
    if (statement.type !== "VariableDeclaration") continue;
    for (const { id, init } of statement.declarations) {
      if (id.type !== "Identifier" || !/^[A-Z][a-z]/.test(id.name)) continue;
      if (init?.type === "ObjectExpression" && isNumberTable(init)) {
        tables.set(id.name, runInNewContext(`(${bundle.slice(init.start, init.end)})`));
      }
    }
  }
  new Visitor({
    AssignmentExpression: ({ left }) => markMutated(left),
    UpdateExpression: ({ argument }) => markMutated(argument),
    MemberExpression({ object, property, computed, start, end }) {
      if (object.type === "Identifier" && property.type === "Identifier" && !computed && tables.has(object.name)) {
        members.push({ start, end, table: object.name, key: property.name });
      }
    },
  }).visit(program);

  let result = "";
  let offset = 0;
  for (const { start, end, table, key } of members) {
    const value = tables.get(table)?.[key];
    if (typeof value !== "number" || mutated.has(table)) continue;
    result += `${bundle.slice(offset, start)}(${value})`;
    offset = end;
  }
  return result + bundle.slice(offset);
}
