// Compares two versions of a function by executing both on the same inputs.
import { AddressSpace, type DefinedFunction, isDefinedFunction, isLocal, type Module } from "@lto-sim/ir";
import { type CallFrame, createSeededEnvironment, type MemoryObject } from "./environment.ts";
import { type Execution, Interpreter, type InterpreterOptions, isComplete } from "./interpreter.ts";
import { getElement, isComposite, type RuntimeValue } from "./values.ts";

export interface RefinementResult {
  /** The number of seeds on which both versions could be compared. */
  readonly comparedCount: number;
  /** The first difference, with its seed. */
  readonly difference?: string;
}

/** A pass may remove or split LDS and local variables, so only the effects of their contents are compared. */
export const isObservable = ({ kind, global }: MemoryObject): boolean =>
  kind === "external" || (global !== undefined && !isLocal(global) && global.addressSpace !== AddressSpace.Local);

function refinesValue(before: RuntimeValue, after: RuntimeValue): boolean {
  if (!isComposite(before)) return before === undefined || before === after;
  return before.every((element, index) => refinesValue(element, getElement(after, index)));
}

function findMemoryDifference(before: Execution, after: Execution, frame: CallFrame): string | undefined {
  for (const { memory } of [before, after]) {
    for (const { base, name, writtenBytes } of memory.objects.values().filter(isObservable).toArray()) {
      for (const offset of writtenBytes.keys()) {
        const [expected, actual] = [before, after].map((side) =>
          side.memory.readByte(frame, side.memory.getObject(base), offset),
        );
        if (expected !== undefined && expected !== actual)
          return `byte ${offset} of ${name} is ${actual}, not ${expected}`;
      }
    }
  }
  return undefined;
}

function findDifference(before: Execution, after: Execution, fn: DefinedFunction): string | undefined {
  if (after.outcome !== before.outcome)
    return `the outcome is ${after.outcome} (${after.detail}), not ${before.outcome}`;
  if (!refinesValue(before.result, after.result))
    return `the result is ${String(after.result)}, not ${String(before.result)}`;
  if (before.effects.join() !== after.effects.join())
    return `the effects are [${after.effects.join()}], not [${before.effects.join()}]`;
  return findMemoryDifference(before, after, { fn, body: fn.body(), caller: undefined, instruction: fn.body().entry });
}

/**
 * Checks that the function `name` in `after` behaves as in `before`, wherever that behavior is defined. Uninitialized
 * LDS is undefined. The function must have the same signature in both modules, so it is usually a kernel.
 */
export function checkRefinement(
  before: Module,
  after: Module,
  name: string,
  seeds: Iterable<number>,
  options: InterpreterOptions = {},
): RefinementResult {
  const [original, transformed] = [before.getByName(name), after.getByName(name)];
  if (!isDefinedFunction(original) || !isDefinedFunction(transformed))
    return { comparedCount: 0, difference: `${name} is not defined in both modules` };
  const [first, second] = [new Interpreter(before, options), new Interpreter(after, options)];
  let comparedCount = 0;
  for (const seed of seeds) {
    const seeded = createSeededEnvironment(seed);
    const readInput: typeof seeded.readInput = (access, type, frame) =>
      access.object.global?.addressSpace === AddressSpace.Local ? undefined : seeded.readInput(access, type, frame);
    const expected = first.run(original, { ...seeded, readInput });
    if (!isComplete(expected)) continue;
    const actual = second.run(transformed, { ...seeded, readInput });
    if (actual.outcome === "step-limit" || actual.outcome === "unsupported") continue;
    comparedCount++;
    const difference = findDifference(expected, actual, original);
    if (difference) return { comparedCount, difference: `${name}, seed ${seed}: ${difference}` };
  }
  return { comparedCount };
}
