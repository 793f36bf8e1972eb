// Source locations from debug information, decoded on demand: call these only for what is shown. A global keeps the
// locations of its input through merging, optimization and splitting.
import type { Body } from "../model/body.ts";
import { toText } from "../model/byte-string.ts";
import type { Context } from "../model/context.ts";
import { getDebugNode, getDebugNumber, getDebugOperand, getDebugString } from "../model/debug-fields.ts";
import type { Global, GlobalFunction, GlobalVariable } from "../model/globals.ts";
import type { Instruction, SymbolId } from "../model/ids.ts";
import { type DebugNode, findAttachment, type MetadataTable } from "../model/metadata.ts";
import { isCall } from "../model/opcodes.ts";

export interface SourceLocation {
  /** As the compiler named it, so it may be relative to `directory`. */
  readonly file: string;
  readonly directory: string;
  readonly line: number;
  /** 0 if unknown. */
  readonly column: number;
  /** For an instruction that the compiler inlined: the call in the function that now contains it. */
  readonly inlinedAt?: SourceLocation;
}

/** Reads the line of `node` and the file of `scope`. Line 0 marks code without a source location. */
function readLocation(table: MetadataTable, node: DebugNode | undefined, scope = node): SourceLocation | undefined {
  const fileNode = getDebugNode(table, getDebugOperand(scope, "file"));
  const file = toText(getDebugString(table, fileNode, "filename"));
  const line = node ? getDebugNumber(node, "line") : 0;
  if (file === "" || line === 0) return undefined;
  const directory = toText(getDebugString(table, fileNode, "directory"));
  return { file, directory, line, column: getDebugNumber(node!, "column") };
}

function getVariableNode({ metadata }: Context, { debugVariable }: GlobalVariable): DebugNode | undefined {
  return getDebugNode(metadata, getDebugOperand(getDebugNode(metadata, debugVariable), "var"));
}

/** Returns the location of the definition of a function or a variable. */
export function getGlobalLocation(context: Context, global: Global): SourceLocation | undefined {
  const { metadata } = context;
  if (global.kind === "variable") return readLocation(metadata, getVariableNode(context, global));
  const body = global.kind === "function" ? global.loadLocatedBody?.() : undefined;
  return readLocation(metadata, getDebugNode(metadata, findAttachment(body?.attachments, "dbg")));
}

/** Returns the unqualified name of `variable` in the source. */
export function getVariableSourceName(context: Context, variable: GlobalVariable): string | undefined {
  return toText(getDebugString(context.metadata, getVariableNode(context, variable), "name")) || undefined;
}

function getInstructionLocation(body: Body, instruction: Instruction): SourceLocation | undefined {
  const { metadata } = body.context;
  // A set, because the chain of a malformed input may be cyclic.
  const chain = new Set<DebugNode>();
  let node = getDebugNode(metadata, body.notes.get(instruction)?.location);
  for (; node && !chain.has(node); node = getDebugNode(metadata, getDebugOperand(node, "inlinedAt"))) chain.add(node);
  const [location, ...calls] = [...chain].flatMap(
    (each) => readLocation(metadata, each, getDebugNode(metadata, getDebugOperand(each, "scope"))) ?? [],
  );
  return location && calls.length > 0 ? { ...location, inlinedAt: calls.at(-1) } : location;
}

/**
 * Returns the location of the first instruction that has one and satisfies `matches`. The search runs over the body
 * that `fn` had in its input, with the same instruction ids, and not over what passes have made of it.
 */
export function findInstructionLocation(
  fn: GlobalFunction,
  matches: (body: Body, instruction: Instruction) => boolean,
): SourceLocation | undefined {
  const body = fn.loadLocatedBody?.();
  if (!body) return undefined;
  for (const [instruction, annotations] of body.listNotes()) {
    if (annotations.location === undefined || !matches(body, instruction)) continue;
    const location = getInstructionLocation(body, instruction);
    if (location) return location;
  }
  return undefined;
}

/** Returns the location of the first direct call from `caller` to `callee` in the input. */
export function findCallLocation(caller: GlobalFunction, callee: SymbolId): SourceLocation | undefined {
  return findInstructionLocation(
    caller,
    (body, call) => isCall(body.op(call)) && body.getCalleeSymbol(call) === callee,
  );
}
