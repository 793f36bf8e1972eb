import { type Body, memoizePerBody } from "../model/body.ts";
import { type Instruction, toInstructionIndex } from "../model/ids.ts";
import { ReusableBuffer } from "../support/collections.ts";

const NO_SLOT = -1;

function linkUses(operands: Int32Array, first: Int32Array, next: Int32Array): void {
  for (let slot = operands.length - 1; slot >= 0; slot--) {
    const entry = toInstructionIndex(operands[slot] as number);
    next[slot] = first[entry] as number;
    first[entry] = slot;
  }
}

/**
 * Use lists for the instructions, arguments and labels of a body. Queries are rare, so only linked lists of operand
 * slots are built.
 */
export class Users {
  readonly #body: Body;
  readonly #first: Int32Array;
  readonly #next: Int32Array;

  /** If `buffer` is passed, the result is valid only until the buffer is reused. */
  constructor(body: Body, buffer = new ReusableBuffer()) {
    const entries = toInstructionIndex(body.size);
    const table = buffer.take(entries + body.operands.length);
    this.#body = body;
    this.#first = table.subarray(0, entries).fill(NO_SLOT);
    this.#next = table.subarray(entries);
    linkUses(body.operands, this.#first, this.#next);
  }

  isUsed(value: Instruction): boolean {
    return this.#getFirstSlot(value) !== NO_SLOT;
  }

  /** The users of `value` in program order, one entry per use. */
  get(value: Instruction): Instruction[] {
    const users: Instruction[] = [];
    let user = value;
    for (let slot = this.#getFirstSlot(value); slot !== NO_SLOT; slot = this.#next[slot] as number) {
      users.push((user = this.#body.findUser(slot, user)));
    }
    return users;
  }

  /** Value::hasOneUse */
  getSingleUse(value: Instruction): Instruction | undefined {
    const slot = this.#getFirstSlot(value);
    return slot !== NO_SLOT && this.#next[slot] === NO_SLOT ? this.#body.findUser(slot, value) : undefined;
  }

  /** Value::hasOneUser */
  getSingleUser(value: Instruction): Instruction | undefined {
    let slot = this.#getFirstSlot(value);
    if (slot === NO_SLOT) return undefined;
    const user = this.#body.findUser(slot, value);
    while (slot !== NO_SLOT && slot < this.#body.getOperandEnd(user)) slot = this.#next[slot] as number;
    return slot === NO_SLOT ? user : undefined;
  }

  #getFirstSlot(value: Instruction): number {
    return this.#first[toInstructionIndex(value)] as number;
  }
}

export const getUseLists = memoizePerBody((body) => new Users(body));
