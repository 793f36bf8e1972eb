// Checks the mnemonics and modifiers of inline and module-level assembly. Operands are not parsed.
import { toText } from "@lto-sim/ir";
import type { SubtargetTable } from "../config/operation-table.ts";
import type { Rejection } from "./rejection.ts";

interface AssemblyProblem {
  /** The mnemonic, modifier or directive. */
  readonly word: string;
  /** The assembler's message. Undefined if the statement is not simulated. */
  readonly message: string | undefined;
}

/** Directives that only place code or data, or describe a symbol. */
const SIMPLE_DIRECTIVE =
  /^\.(text|data|section|globa?l|weak|hidden|protected|type|size|set|(p2)?align|byte|short|long|quad)$/;
const AMDGPU_MNEMONIC = /^(v|s|ds|flat|global|scratch|t?buffer|image)_|[$\\]/;
const MAX_WORD_LENGTH = 60;

/** Returns the words of each statement, without comments and labels. */
function listStatements(text: string): string[][] {
  const lines = text.replaceAll(/\/\*[^]*?(\*\/|$)|(;|\/\/|^[ \t]*#).*/gm, "").split("\n");
  return lines
    .map((line) => line.replace(/^(\s*([\w.$]|\{:uid\})+:)+/, "").match(/[^\s,]+/g) ?? [])
    .filter((words) => words.length > 0);
}

function checkStatement(
  [first = "", ...operands]: readonly string[],
  table: SubtargetTable,
): AssemblyProblem | undefined {
  const word = toText(first.slice(0, MAX_WORD_LENGTH)).toLowerCase();
  if (word.startsWith(".")) return SIMPLE_DIRECTIVE.test(word) ? undefined : { word, message: undefined };
  const isSupported = table.hasAssemblyWord(word.replace(/(_e32|_e64)?(_dpp|_sdwa)?$/, ""));
  if (isSupported === false) return { word, message: "instruction not supported on this GPU" };
  if (isSupported === undefined) {
    const mayBeValid = AMDGPU_MNEMONIC.test(word) || word.includes("=") || operands[0]?.startsWith("=");
    return { word, message: mayBeValid ? undefined : "invalid instruction" };
  }
  // Scalar memory instructions kept `glc` when the others lost it.
  const modifier = word.startsWith("s_")
    ? undefined
    : operands.map((operand) => operand.replace(/:.*/, "")).find((operand) => table.hasAssemblyWord(operand) === false);
  return modifier === undefined
    ? undefined
    : { word: `${word} ${modifier}`, message: "invalid operand for instruction" };
}

/** Returns the first problem. After a conditional or a macro, nothing is known about the remaining statements. */
export function checkAssembly(
  text: string,
  kind: "inline" | "module-level",
  table: SubtargetTable,
): Rejection | undefined {
  for (const words of listStatements(text)) {
    const problem = checkStatement(words, table);
    if (problem) return { operation: `${kind} assembly '${problem.word}'`, message: problem.message };
  }
  return undefined;
}
