import {
  Body,
  type DebugOperand,
  type DebugRecord,
  type InstructionAnnotations,
  mapAnnotations,
  mapNotes,
  type Notes,
} from "../../model/body.ts";
import type { GlobalFunction } from "../../model/globals.ts";
import type { Instruction, MetadataId, TypeId, Value } from "../../model/ids.ts";
import { type Attachment, findAttachment, withAttachment } from "../../model/metadata.ts";
import { isTerminator, Op } from "../../model/opcodes.ts";
import type { FunctionType } from "../../model/types.ts";
import { createLazy } from "../../support/collections.ts";
import { convertCallToDebugRecord, isDebugIntrinsic } from "../../upgrade/debug-intrinsics.ts";
import { expandRemovedExpressions } from "../../upgrade/expressions.ts";
import { isValidRecord, verifyBody } from "../../verify/body.ts";
import { DEBUG_RECORD_KINDS, TAIL_KINDS } from "../keywords.ts";
import { OPCODES, parseFlags } from "./constants.ts";
import { InstructionBuilder } from "./instruction-builder.ts";
import { parseInstruction } from "./instructions.ts";
import { IntegerList } from "./integer-list.ts";
import { Token } from "./lexer.ts";
import { getTokenKey, isLocalName, type Key } from "./outline.ts";
import type { Parser } from "./parser.ts";

type ParsedBody = Pick<GlobalFunction, "body" | "loadLocatedBody">;

export interface Parameter {
  readonly key: Key | undefined;
  readonly type: TypeId;
  readonly position: number;
}

/** `uselistorder` only affects LLVM's in-memory use-list order, which the model does not keep. */
export function skipUseListOrder({ lexer }: Parser): boolean {
  if (!lexer.acceptWord("uselistorder") && !lexer.acceptWord("uselistorder_bb")) return false;
  for (let afterComma = false; !afterComma || lexer.kind !== Token.OpenBrace;) {
    if (lexer.kind === Token.End) lexer.failExpected("the uselistorder indexes");
    afterComma = lexer.kind === Token.Comma;
    if (lexer.kind === Token.OpenParenthesis) lexer.skipGroup();
    else lexer.advance();
  }
  lexer.skipGroup();
  return true;
}

function toLocationNotes(pairs: readonly number[]): Notes {
  const notes = new Map<Instruction, InstructionAnnotations>();
  for (let index = 0; index < pairs.length; index += 2)
    notes.set(pairs[index] as Instruction, { location: pairs[index + 1] as MetadataId });
  return notes;
}

/** Parses the function bodies of one file, one at a time. */
export class BodyParser {
  readonly #parser: Parser;
  readonly #builder: InstructionBuilder;
  readonly #rows = new IntegerList();
  /** The source offset of each instruction. */
  readonly #positions = new IntegerList();
  readonly #notes = new Map<Instruction, InstructionAnnotations>();
  /** Keyed by node. Most annotations are a single attachment, such as `!tbaa`, that many instructions share. */
  readonly #sharedNotes = new Map<MetadataId, InstructionAnnotations>();
  #records: DebugRecord[] = [];
  /** Pairs of an instruction and its `!dbg` node, unless `#notes` holds them. */
  #skippedLocations: number[] = [];
  #firstOperand = 0;

  constructor(parser: Parser) {
    this.#parser = parser;
    this.#builder = new InstructionBuilder(parser);
  }

  /** The current token is the function's `{`. */
  parse(signature: FunctionType, parameters: readonly Parameter[], attachments: readonly Attachment[]): ParsedBody {
    this.#builder.startFunction();
    this.#rows.length = this.#positions.length = this.#firstOperand = 0;
    this.#notes.clear();
    this.#skippedLocations = [];
    for (const { key, type, position } of parameters) this.#addInstruction(Op.Argument, type, key, position);
    this.#parseBlocks();
    return this.#finishBody(signature, attachments);
  }

  /** Appends the builder's instruction as a row and resets the builder. */
  #addInstruction(op: Op, type: TypeId, key: Key | undefined, position: number): void {
    const builder = this.#builder;
    const { lexer, context } = this.#parser;
    const rows = this.#rows;
    const instruction = this.#positions.add(position);
    rows.add(op | (builder.flags << 8));
    rows.add(type);
    rows.add(builder.auxType);
    rows.add(builder.detail);
    rows.add(this.#firstOperand);
    this.#firstOperand = builder.operands.length;
    if (type !== context.types.void) builder.locals.define(key, type, instruction, position);
    else if (key !== undefined) lexer.fail("instructions returning void cannot have a name", position);
    const name = context.preservesFullIr && typeof key === "string" && key !== "" ? key : undefined;
    const notes = op > Op.Label ? this.#parseAnnotations(instruction) : undefined;
    const named = name ? { name, ...notes } : notes;
    if (named) this.#notes.set(instruction as Instruction, named);
    builder.startInstruction();
  }

  #parseBlocks(): void {
    const { lexer, context } = this.#parser;
    lexer.expect(Token.OpenBrace);
    do {
      const { kind, start } = lexer;
      const key = kind === Token.Label || kind === Token.LabelNumber ? getTokenKey(lexer) : undefined;
      if (key !== undefined) lexer.advance();
      this.#addInstruction(Op.Label, context.types.label, key, start);
      while (!this.#parseLine());
      while (skipUseListOrder(this.#parser));
    } while (!lexer.accept(Token.CloseBrace));
  }

  #finishBody(signature: FunctionType, attachments: readonly Attachment[]): ParsedBody {
    const { lexer, context, metadata, types, constants } = this.#parser;
    const { locals } = this.#builder;
    locals.checkDefined();
    const operands = this.#builder.operands.view().slice();
    for (let slot = 0; slot < operands.length; slot++) operands[slot] = locals.resolve(operands[slot] as Value);
    const resolve = (value: Value): Value => locals.resolve(value);
    const body = new Body(context, {
      argumentCount: signature.parameters.length,
      rows: this.#rows.view().slice(),
      operands,
      notes: mapNotes(this.#notes, (notes) => mapAnnotations(notes, resolve)),
      attachments: attachments.filter((attachment) => metadata.shouldKeep(attachment)),
      hasDebugInfo: attachments.some(({ kind }) => kind === "dbg"),
    });
    const error = verifyBody(body, signature);
    if (!error) {
      const upgrade = constants.takeRemovedExpression() === undefined ? (same: Body) => same : expandRemovedExpressions;
      const upgraded = upgrade(body);
      if (!body.hasDebugInfo) return { body: () => upgraded };
      const locations = this.#skippedLocations;
      const addLocations = () => upgrade(body.with({ attachments, notes: toLocationNotes(locations) }));
      return {
        body: () => upgraded,
        loadLocatedBody: context.preservesFullIr ? () => upgraded : createLazy(addLocations),
      };
    }
    const typeNames = error.operandTypes?.slice(0, 8).map((type) => types.formatType(type));
    return lexer.fail(
      typeNames ? `${error.cause} (${typeNames.join(", ") || "none"})` : error.cause,
      this.#positions.at(error.instruction),
    );
  }

  /** Parses an instruction or a debug record. Returns true for a terminator. */
  #parseLine(): boolean {
    const { lexer } = this.#parser;
    const { kind, start } = lexer;
    if (kind === Token.DebugRecord) {
      this.#parseRecord();
      return false;
    }
    const key = isLocalName(kind) ? getTokenKey(lexer) : undefined;
    if (key !== undefined) {
      lexer.advance();
      lexer.expect(Token.Equals);
    }
    let op = OPCODES.get(lexer);
    if (op === undefined) {
      this.#builder.flags = parseFlags(lexer, TAIL_KINDS);
      const endsBlock = kind === Token.CloseBrace || kind === Token.Label || kind === Token.LabelNumber;
      if (lexer.word !== "call")
        lexer.failExpected(endsBlock ? "a terminator such as 'ret' or 'br'" : "an instruction");
      op = Op.Call;
    }
    lexer.advance();
    if (op === Op.Call && this.#parseDebugIntrinsic()) return false;
    this.#addInstruction(op, parseInstruction(this.#builder, op), key, start);
    return isTerminator(op);
  }

  #parseAnnotations(instruction: number): InstructionAnnotations | undefined {
    const { lexer, metadata, context } = this.#parser;
    let location: InstructionAnnotations["location"];
    let attachments: Attachment[] | undefined;
    for (let more = this.#builder.atAttachments; more || lexer.accept(Token.Comma); more = false) {
      const attachment = metadata.parseAttachment();
      if (!metadata.shouldKeep(attachment)) {
        if (attachment.kind === "dbg") this.#skippedLocations.push(instruction, attachment.node);
      } else if (attachment.kind === "dbg") location = attachment.node;
      else attachments = attachments ? withAttachment(attachments, attachment.kind, attachment.node) : [attachment];
    }
    const records = context.preservesFullIr && this.#records.length > 0 ? this.#records : undefined;
    if (this.#records.length > 0) this.#records = [];
    if (location !== undefined || records) return { location, attachments, records };
    const only = attachments?.length === 1 ? attachments[0] : undefined;
    if (!only) return attachments && { attachments };
    const shared = this.#sharedNotes.getOrInsertComputed(only.node, () => ({ attachments }));
    return shared.attachments?.[0]?.kind === only.kind ? shared : { attachments };
  }

  /** Called after `call`. Before LLVM 19, a debug record was a call to `llvm.dbg.*` with its location in `!dbg`. */
  #parseDebugIntrinsic(): boolean {
    const { lexer, attributes, metadata, context } = this.#parser;
    const { start } = lexer;
    if (!lexer.acceptWord("void")) return false;
    const name = lexer.text;
    if (!isDebugIntrinsic(name) || !lexer.accept(Token.Global)) {
      lexer.seek(start);
      return false;
    }
    lexer.expect(Token.OpenParenthesis);
    const operands = lexer.parseList(Token.CloseParenthesis, () => {
      lexer.expectWord("metadata");
      return this.#parseRecordOperand();
    });
    attributes.parseFunctionAttributes();
    const attachments: Attachment[] = [];
    while (lexer.accept(Token.Comma)) attachments.push(metadata.parseAttachment());
    const location = findAttachment(attachments, "dbg");
    if (location !== undefined) this.#addRecord(convertCallToDebugRecord(context, name, operands, location), start);
    this.#builder.startInstruction();
    return true;
  }

  #parseRecord(): void {
    const { lexer } = this.#parser;
    const { start, text } = lexer;
    const kind =
      DEBUG_RECORD_KINDS.find((each) => `dbg_${each}` === text) ?? lexer.failExpected("a record such as '#dbg_value'");
    lexer.advance();
    if (!this.#parser.context.preservesFullIr) return lexer.skipParentheses();
    lexer.expect(Token.OpenParenthesis);
    this.#addRecord(
      { kind, operands: lexer.parseList(Token.CloseParenthesis, () => this.#parseRecordOperand()) },
      start,
    );
  }

  #addRecord(record: DebugRecord | undefined, position: number): void {
    if (record && isValidRecord(record)) this.#records.push(record);
    else this.#parser.lexer.fail("invalid operands for debug record", position);
  }

  #parseRecordOperand(): DebugOperand {
    const { lexer, metadata } = this.#parser;
    const { locals } = this.#builder;
    if (!metadata.isAtMetadata()) return { kind: "value", value: locals.parseTypedValue() };
    if (lexer.kind !== Token.Metadata || lexer.text !== "DIArgList")
      return { kind: "node", node: metadata.parseNode() };
    lexer.advance();
    lexer.expect(Token.OpenParenthesis);
    return { kind: "list", values: lexer.parseList(Token.CloseParenthesis, () => locals.parseTypedValue()) };
  }
}
