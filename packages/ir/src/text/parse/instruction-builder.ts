import type { TypeId, Value } from "../../model/ids.ts";
import { IntegerList } from "./integer-list.ts";
import { Token } from "./lexer.ts";
import { Locals } from "./locals.ts";
import type { Parser } from "./parser.ts";

/** Accumulates the operands of the function being parsed and the fields of its current instruction. */
export class InstructionBuilder {
  readonly parser: Parser;
  readonly locals: Locals;
  /** Local values are stored as their slots in `locals`. */
  readonly operands = new IntegerList<Value>();
  flags = 0;
  auxType = 0 as TypeId;
  detail = 0;
  /** Set once the comma before the instruction's attachments has been consumed. */
  atAttachments = false;

  constructor(parser: Parser) {
    this.parser = parser;
    this.locals = new Locals(parser);
  }

  startFunction(): void {
    this.operands.length = 0;
    this.locals.clear();
  }

  startInstruction(): void {
    this.flags = this.detail = 0;
    this.auxType = this.parser.context.types.void;
    this.atAttachments = false;
  }

  parseOperand(type: TypeId): void {
    this.operands.add(this.locals.parseValue(type));
  }

  parseTypedOperand(): TypeId {
    const type = this.parser.types.parse();
    this.parseOperand(type);
    return type;
  }

  parseNextTypedOperand(): TypeId {
    this.parser.lexer.expect(Token.Comma);
    return this.parseTypedOperand();
  }

  /** Parses a bracketed list of typed operands and returns the operand count. */
  parseBracketedOperands(): number {
    this.parser.lexer.expect(Token.OpenBracket);
    return this.parser.lexer.parseList(Token.CloseBracket, () => this.parseTypedOperand()).length;
  }

  /** Consumes a comma if there is one. Returns true if it is followed by more operands rather than attachments. */
  acceptOperandComma(): boolean {
    const { lexer } = this.parser;
    if (this.atAttachments || !lexer.accept(Token.Comma)) return false;
    this.atAttachments = lexer.kind === Token.Metadata;
    return !this.atAttachments;
  }
}
