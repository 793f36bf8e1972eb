import type { Instruction, TypeId, Value } from "../../model/ids.ts";
import { IntegerList } from "./integer-list.ts";
import { Token } from "./lexer.ts";
import { getTokenKey, isLocalName, type Key } from "./outline.ts";
import type { Parser } from "./parser.ts";

const UNDEFINED = -1 as Instruction;

/**
 * The values and labels of one function. Each name gets a slot at its first occurrence, and operands hold slots until
 * the function ends, so forward references need no placeholders.
 */
export class Locals {
  readonly #parser: Parser;
  readonly #named = new Map<string, number>();
  #numbered: number[] = [];
  readonly #types = new IntegerList<TypeId>();
  readonly #instructions = new IntegerList<Instruction>();
  readonly #firstOccurrences = new IntegerList();
  #nextNumber = 0;

  constructor(parser: Parser) {
    this.#parser = parser;
  }

  clear(): void {
    this.#named.clear();
    this.#numbered = [];
    this.#types.length = this.#instructions.length = this.#firstOccurrences.length = this.#nextNumber = 0;
  }

  /** Returns a constant id or the slot of a local. */
  parseValue(type: TypeId): Value {
    const { lexer, constants, types } = this.#parser;
    if (!isLocalName(lexer.kind)) return constants.parseOperand(type);
    const slot = this.#getSlot(getTokenKey(lexer), type, lexer.start);
    if (this.#types.at(slot) !== type) {
      const actualType = types.formatType(this.#types.at(slot));
      lexer.fail(`'${lexer.getSpelling()}' has the type ${actualType}, but is used as ${types.formatType(type)}`);
    }
    lexer.advance();
    return slot as Value;
  }

  parseTypedValue(): Value {
    return this.parseValue(this.#parser.types.parse());
  }

  /** An undefined `key` gets the next number. Numbers may have gaps but must increase. */
  define(key: Key | undefined, type: TypeId, instruction: number, position: number): void {
    const { lexer, types } = this.#parser;
    key = key === undefined || key === "" ? this.#nextNumber : key;
    if (typeof key === "number") {
      if (key < this.#nextNumber)
        lexer.fail(`value number must be at least ${this.#nextNumber}, found ${key}`, position);
      this.#nextNumber = key + 1;
    }
    const slot = this.#getSlot(key, type, position);
    if (this.#instructions.at(slot) !== UNDEFINED) this.#fail(position, "is defined twice");
    if (this.#types.at(slot) !== type) {
      const used = types.formatType(this.#types.at(slot));
      this.#fail(this.#firstOccurrences.at(slot), `has the type ${types.formatType(type)}, but is used as ${used}`);
    }
    this.#instructions.set(slot, instruction as Instruction);
  }

  /** Fails if a used local has no definition. Called at the end of the function. */
  checkDefined(): void {
    const missing = this.#instructions.view().indexOf(UNDEFINED);
    if (missing >= 0) this.#fail(this.#firstOccurrences.at(missing), "is not defined");
  }

  /** Converts a result of `parseValue` to an operand. Valid only after the function has been parsed. */
  resolve(value: Value): Value {
    return value < 0 ? value : this.#instructions.at(value);
  }

  #getSlot(key: Key, type: TypeId, position: number): number {
    const known = typeof key === "number" ? this.#numbered[key] : this.#named.get(key);
    if (known !== undefined) return known;
    const slot = this.#types.add(type);
    this.#instructions.add(UNDEFINED);
    this.#firstOccurrences.add(position);
    if (typeof key === "number") this.#numbered[key] = slot;
    else this.#named.set(key, slot);
    return slot;
  }

  #fail(position: number, predicate: string): never {
    const { lexer } = this.#parser;
    lexer.seek(position);
    return lexer.fail(`'${lexer.getSpelling().slice(0, lexer.kind === Token.Label ? -1 : undefined)}' ${predicate}`);
  }
}
