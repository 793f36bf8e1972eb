import type { Context } from "../../model/context.ts";
import { DEBUG_NODE_SCHEMAS } from "../../model/debug-node-schemas.ts";
import { type MetadataId, NO_METADATA } from "../../model/ids.ts";
import { ANALYZED_ATTACHMENTS, type Attachment, type Metadata, SKIPPED_NODE } from "../../model/metadata.ts";
import { getElement } from "../../support/errors.ts";
import type { ConstantParser } from "./constants.ts";
import { type DebugNodeSource, parseDebugNode } from "./debug-nodes.ts";
import { type Lexer, Token } from "./lexer.ts";
import type { Outline } from "./outline.ts";
import type { TypeParser } from "./types.ts";

export class MetadataParser {
  readonly #lexer: Lexer;
  readonly #context: Context;
  readonly #constantParser: ConstantParser;
  readonly #indices: Outline["nodeIndices"];
  readonly #debugSource: DebugNodeSource;
  readonly #firstId: MetadataId;

  constructor(
    lexer: Lexer,
    context: Context,
    typeParser: TypeParser,
    constantParser: ConstantParser,
    outline: Outline,
  ) {
    this.#debugSource = {
      lexer,
      context,
      parseOperand: () => this.parse(),
      parseType: () => typeParser.parse(),
      parseConstant: () => constantParser.parseTyped(),
    };
    this.#lexer = lexer;
    this.#context = context;
    this.#constantParser = constantParser;
    this.#indices = outline.nodeIndices;
    const positions = outline.nodePositions;
    const load = (index: number): Metadata => lexer.readAt(getElement(positions, index), () => this.#parseBody());
    this.#firstId = context.metadata.reserve(positions.length, context.preservesFullIr ? undefined : load);
  }

  /** Parses `!0 = ...`. As in bitcode, a debug node is loaded lazily unless `Context.preservesFullIr` is set. */
  parseDefinition(): void {
    const lexer = this.#lexer;
    const id = this.parseNode();
    lexer.expect(Token.Equals);
    const distinct = lexer.acceptWord("distinct");
    if (!this.#context.preservesFullIr && lexer.accept(Token.Metadata)) return lexer.skipParentheses();
    const node = this.#parseBody(distinct);
    // MDNode::handleChangedOperand: a self-referential node cannot be uniqued.
    const isSelfReferential = node.kind === "tuple" && node.operands.includes(id);
    this.#context.metadata.define(id, isSelfReferential ? { ...node, distinct: true } : node);
  }

  /** Any metadata: a node, a string, a typed constant or `null`. */
  parse(): MetadataId {
    const lexer = this.#lexer;
    const { metadata } = this.#context;
    if (lexer.acceptWord("null")) return NO_METADATA;
    if (!this.isAtMetadata()) return metadata.constant(this.#constantParser.parseTyped());
    const { start } = lexer;
    if (lexer.accept(Token.Exclamation)) {
      if (lexer.kind === Token.String) return metadata.string(lexer.parseString());
      lexer.seek(start);
    }
    return this.parseNode();
  }

  isAtMetadata(): boolean {
    const { kind, word } = this.#lexer;
    return (
      kind === Token.MetadataNumber || kind === Token.Metadata || kind === Token.Exclamation || word === "distinct"
    );
  }

  parseNode(): MetadataId {
    const lexer = this.#lexer;
    if (lexer.kind === Token.MetadataNumber) {
      const index = this.#indices[Number(lexer.number)] ?? lexer.fail(`'${lexer.getSpelling()}' is not defined`);
      lexer.advance();
      return (this.#firstId + index) as MetadataId;
    }
    lexer.enter();
    const node = this.#parseBody();
    lexer.leave();
    return this.#context.metadata.add(node);
  }

  /** Parses `!kind !0`. */
  parseAttachment(): Attachment {
    const kind = this.#lexer.expectToken(Token.Metadata, "an attachment such as '!dbg'");
    // Register the kind: attachments are printed in the order in which their kinds first appeared.
    this.#context.attachmentKinds.intern(kind);
    return { kind, node: this.parseNode() };
  }

  shouldKeep({ kind }: Attachment): boolean {
    return this.#context.preservesFullIr || ANALYZED_ATTACHMENTS.has(kind);
  }

  #parseBody(distinct = this.#lexer.acceptWord("distinct")): Metadata {
    const lexer = this.#lexer;
    if (lexer.accept(Token.Exclamation)) {
      lexer.expect(Token.OpenBrace);
      return { kind: "tuple", distinct, operands: lexer.parseList(Token.CloseBrace, () => this.parse()) };
    }
    if (lexer.kind !== Token.Metadata || !/^(Generic)?DI/.test(lexer.text)) lexer.failExpected("a metadata node");
    const name = lexer.expectToken(Token.Metadata, "a metadata node");
    const schema = DEBUG_NODE_SCHEMAS.get(name);
    if (schema) return parseDebugNode(this.#debugSource, schema, distinct);
    lexer.skipFeature(`the node '${name}'`, { affectsCode: false });
    lexer.skipParentheses();
    return SKIPPED_NODE;
  }
}
