import type { TypeId, Value } from "../../model/ids.ts";
import {
  ATOMIC_OPERATIONS,
  encodeAlignment,
  Flag,
  isBinary,
  isCast,
  Op,
  ORDERINGS,
  packMemoryDetail,
} from "../../model/opcodes.ts";
import { getGepResultType, getIndexedType, getWithNewType } from "../../model/result-types.ts";
import { MAX_ALIGNMENT } from "../../support/limits.ts";
import { FLAG_WORDS, type FlagWords } from "../keywords.ts";
import { parseAlignment, parseKeywordIndex } from "./attributes.ts";
import { parseCall } from "./calls.ts";
import { parseFlags, parsePredicate } from "./constants.ts";
import type { InstructionBuilder } from "./instruction-builder.ts";
import { Token } from "./lexer.ts";

/** Parses the text after the opcode into `builder` and returns the result type. The verifier checks operand types. */
export function parseInstruction(builder: InstructionBuilder, op: Op): TypeId {
  const { lexer, types: typeParser, context } = builder.parser;
  const { types } = context;
  if (op === Op.Load || op === Op.Store) return parseLoadOrStore(builder, op);
  builder.flags |= parseFlags(lexer, FLAG_WORDS[op] as FlagWords);
  if (isBinary(op)) return parseOperandPair(builder);
  if (isCast(op)) {
    builder.parseTypedOperand();
    lexer.expectWord("to");
    return typeParser.parse();
  }
  switch (op) {
    case Op.Call:
    case Op.Invoke:
    case Op.CallBr:
      return parseCall(builder, op);
    case Op.GetElementPtr:
      return parseGetElementPtr(builder);
    case Op.ICmp:
    case Op.FCmp:
      builder.detail = parsePredicate(lexer, op);
      return getWithNewType(types, parseOperandPair(builder), types.i1);
    case Op.Phi:
      return parsePhi(builder);
    case Op.FNeg:
    case Op.Freeze:
      return builder.parseTypedOperand();
    case Op.Select: {
      builder.parseTypedOperand();
      builder.parseNextTypedOperand();
      return builder.parseNextTypedOperand();
    }
    case Op.ExtractElement:
    case Op.InsertElement:
    case Op.ShuffleVector:
      return parseVectorOperation(builder, op);
    case Op.ExtractValue:
    case Op.InsertValue:
      return parseMemberAccess(builder, op);
    case Op.Alloca:
      return parseAlloca(builder);
    case Op.Fence:
    case Op.CmpXchg:
    case Op.AtomicRmw:
      return parseAtomic(builder, op);
    case Op.Va_Arg:
      builder.parseTypedOperand();
      lexer.expect(Token.Comma);
      return typeParser.parse();
    case Op.LandingPad:
      return parseLandingPad(builder);
    case Op.CatchSwitch:
    case Op.CatchPad:
    case Op.CleanupPad:
    case Op.CatchRet:
    case Op.CleanupRet:
      return parseFuncletInstruction(builder, op);
    default:
      parseTerminator(builder, op);
      return types.void;
  }
}

/** Parses two operands that share one type prefix. */
function parseOperandPair(builder: InstructionBuilder): TypeId {
  const type = builder.parseTypedOperand();
  builder.parser.lexer.expect(Token.Comma);
  builder.parseOperand(type);
  return type;
}

function parseTerminator(builder: InstructionBuilder, op: Op): void {
  const { lexer, context } = builder.parser;
  if (op === Op.Unreachable || (op === Op.Ret && lexer.acceptWord("void"))) return;
  const first = builder.parseTypedOperand();
  if (op === Op.Br && first !== context.types.label) {
    builder.parseNextTypedOperand();
    builder.parseNextTypedOperand();
  } else if (op === Op.IndirectBr) {
    lexer.expect(Token.Comma);
    builder.parseBracketedOperands();
  } else if (op === Op.Switch) {
    builder.parseNextTypedOperand();
    lexer.expect(Token.OpenBracket);
    while (!lexer.accept(Token.CloseBracket)) {
      builder.parseTypedOperand();
      builder.parseNextTypedOperand();
    }
  }
}

function parseGetElementPtr(builder: InstructionBuilder): TypeId {
  builder.auxType = builder.parser.types.parse();
  const operandTypes = [builder.parseNextTypedOperand()];
  while (builder.acceptOperandComma()) operandTypes.push(builder.parseTypedOperand());
  return getGepResultType(builder.parser.context.types, operandTypes);
}

function parsePhi(builder: InstructionBuilder): TypeId {
  const { lexer, types, context } = builder.parser;
  const type = types.parse();
  if (lexer.kind !== Token.OpenBracket) return type;
  do {
    lexer.expect(Token.OpenBracket);
    builder.parseOperand(type);
    lexer.expect(Token.Comma);
    builder.parseOperand(context.types.label);
    lexer.expect(Token.CloseBracket);
  } while (builder.acceptOperandComma());
  return type;
}

function parseVectorOperation(builder: InstructionBuilder, op: Op): TypeId {
  const { types } = builder.parser.context;
  const vector = builder.parseTypedOperand();
  builder.parseNextTypedOperand();
  if (op === Op.ExtractElement) return types.scalar(vector);
  const last = builder.parseNextTypedOperand();
  return op === Op.InsertElement ? vector : getWithNewType(types, last, types.scalar(vector));
}

function parseMemberAccess(builder: InstructionBuilder, op: Op): TypeId {
  const { lexer, context, types } = builder.parser;
  const aggregate = builder.parseTypedOperand();
  if (op === Op.InsertValue) builder.parseNextTypedOperand();
  const indices: number[] = [];
  lexer.expect(Token.Comma);
  const { start } = lexer;
  do indices.push(lexer.parseUnsigned(2 ** 31 - 1));
  while (builder.acceptOperandComma());
  for (const index of indices) builder.operands.add(context.constants.i32(index));
  const member =
    getIndexedType(context.types, aggregate, indices) ??
    lexer.fail(`invalid indices for type ${types.formatType(aggregate)}`, start);
  return op === Op.InsertValue ? aggregate : member;
}

function parseAlloca(builder: InstructionBuilder): TypeId {
  const { lexer, types, context, layout } = builder.parser;
  let count: Value = context.constants.i32(1);
  let alignment = 0;
  let addressSpace = 0;
  builder.auxType = types.parse();
  while (builder.acceptOperandComma()) {
    if (lexer.acceptWord("align")) alignment = parseAlignment(lexer);
    else if (lexer.word === "addrspace") addressSpace = types.parseAddressSpace(0);
    else count = builder.locals.parseTypedValue();
  }
  builder.operands.add(count);
  builder.detail = packMemoryDetail(encodeAlignment(alignment || layout.getPreferredAlignment(builder.auxType)));
  return context.types.pointer(addressSpace);
}

/** Returns 0 if no alignment is specified. */
function parseOptionalAlignment(builder: InstructionBuilder): number {
  if (!builder.acceptOperandComma()) return 0;
  builder.parser.lexer.expectWord("align");
  return parseAlignment(builder.parser.lexer);
}

function parseScope({ parser: { lexer, context } }: InstructionBuilder): number {
  return context.syncScopes.intern(
    lexer.acceptWord("syncscope") ? lexer.parseParenthesized(() => lexer.parseString()) : "",
  );
}

function parseOrdering({ parser }: InstructionBuilder): number {
  return parseKeywordIndex(parser.lexer, ORDERINGS, "an ordering such as 'seq_cst'");
}

function parseLoadOrStore(builder: InstructionBuilder, op: Op): TypeId {
  const { lexer, types, context, layout } = builder.parser;
  const isAtomic = lexer.acceptWord("atomic");
  if (lexer.acceptWord("volatile")) builder.flags = Flag.Volatile;
  const type = op === Op.Load ? types.parse() : builder.parseTypedOperand();
  builder.parseNextTypedOperand();
  const scope = isAtomic ? parseScope(builder) : 0;
  const ordering = isAtomic ? parseOrdering(builder) : 0;
  builder.detail = packMemoryDetail(
    encodeAlignment(parseOptionalAlignment(builder) || layout.getAbiAlignment(type)),
    ordering,
    scope,
  );
  return op === Op.Load ? type : context.types.void;
}

function parseAtomic(builder: InstructionBuilder, op: Op): TypeId {
  const { lexer, context, layout } = builder.parser;
  const operation = op === Op.AtomicRmw ? parseKeywordIndex(lexer, ATOMIC_OPERATIONS, "an operation such as 'add'") : 0;
  let type = context.types.void;
  if (op !== Op.Fence) {
    builder.parseTypedOperand();
    type = builder.parseNextTypedOperand();
  }
  if (op === Op.CmpXchg) builder.parseNextTypedOperand();
  const scope = parseScope(builder);
  const ordering = parseOrdering(builder);
  const failureOrdering = op === Op.CmpXchg ? parseOrdering(builder) : 0;
  const natural = Math.min(Math.max(layout.getStoreSize(type), 1), MAX_ALIGNMENT);
  const alignCode = op === Op.Fence ? 0 : Math.ceil(encodeAlignment(parseOptionalAlignment(builder) || natural));
  builder.detail = packMemoryDetail(alignCode, ordering, scope, failureOrdering, operation);
  return op === Op.CmpXchg ? context.types.struct([type, context.types.i1]) : type;
}

function parseLandingPad(builder: InstructionBuilder): TypeId {
  const { lexer, types } = builder.parser;
  const type = types.parse();
  if (lexer.acceptWord("cleanup")) builder.flags = Flag.Cleanup;
  while (lexer.acceptWord("catch") || lexer.acceptWord("filter")) builder.parseTypedOperand();
  return type;
}

/** Parses `unwind` and its destination. Returns false for `to caller`. */
function parseUnwindTarget(builder: InstructionBuilder): boolean {
  const { lexer } = builder.parser;
  lexer.expectWord("unwind");
  const isLabel = !lexer.acceptWord("to");
  if (isLabel) builder.parseTypedOperand();
  else lexer.expectWord("caller");
  return isLabel;
}

function parseFuncletInstruction(builder: InstructionBuilder, op: Op): TypeId {
  const { lexer, context } = builder.parser;
  const token = context.types.intern({ kind: "token" });
  const returns = op === Op.CatchRet || op === Op.CleanupRet;
  lexer.expectWord(returns ? "from" : "within");
  builder.parseOperand(token);
  const afterParent = builder.operands.length;
  if (op === Op.CatchRet) {
    lexer.expectWord("to");
    builder.parseTypedOperand();
  } else if (op === Op.CleanupRet) parseUnwindTarget(builder);
  else builder.parseBracketedOperands();
  if (op === Op.CatchSwitch && parseUnwindTarget(builder)) {
    builder.flags = Flag.Unwinds;
    const labels = builder.operands.view().subarray(afterParent);
    labels.set([...labels.subarray(-1), ...labels.subarray(0, -1)]);
  }
  return returns ? context.types.void : token;
}
