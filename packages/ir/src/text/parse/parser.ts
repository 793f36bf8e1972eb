import type { Context } from "../../model/context.ts";
import type { DataLayout } from "../../model/data-layout.ts";
import type { Module, ReadOptions } from "../../model/module.ts";
import { AttributeParser } from "./attributes.ts";
import { ConstantParser } from "./constants.ts";
import type { Lexer } from "./lexer.ts";
import { MetadataParser } from "./metadata.ts";
import type { Outline } from "./outline.ts";
import { GlobalNames } from "./symbols.ts";
import { TypeParser } from "./types.ts";

/** The sub-parsers for one file. They share one lexer. */
export interface Parser {
  readonly lexer: Lexer;
  readonly outline: Outline;
  readonly module: Module;
  readonly context: Context;
  readonly layout: DataLayout;
  readonly types: TypeParser;
  readonly attributes: AttributeParser;
  readonly names: GlobalNames;
  readonly constants: ConstantParser;
  readonly metadata: MetadataParser;
  /** Caches indices into `Context.callSites`, so that calls with equal properties share one entry. */
  readonly callSites: Map<string, number>;
}

export function createParser(lexer: Lexer, outline: Outline, module: Module, options: ReadOptions): Parser {
  const { context, layout } = module;
  const types = new TypeParser(lexer, context.types, layout, outline);
  const attributes = new AttributeParser(lexer, context.types, types, outline);
  const names = new GlobalNames(lexer, context, types, outline, options);
  const constants = new ConstantParser(lexer, context, layout, types, names);
  const metadata = new MetadataParser(lexer, context, types, constants, outline);
  return {
    lexer,
    outline,
    module,
    context,
    layout,
    types,
    attributes,
    names,
    constants,
    metadata,
    callSites: new Map(),
  };
}
