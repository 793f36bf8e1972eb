import type { AttributeList } from "../../model/attributes.ts";
import type { Body } from "../../model/body.ts";
import { getConstantOperands } from "../../model/constants.ts";
import type { Context } from "../../model/context.ts";
import type { GlobalFunction } from "../../model/globals.ts";
import { type ConstantId, isConstant, type MetadataId, NO_METADATA, type TypeId } from "../../model/ids.ts";
import type { Module } from "../../model/module.ts";
import { isCall, Op } from "../../model/opcodes.ts";
import { getSubtypes } from "../../model/types.ts";
import { sortAttachments } from "./metadata.ts";

/** The module's named and numbered structs, in TypeFinder's visit order. */
export function findStructs(module: Module): TypeId[] {
  const finder = new StructFinder(module.context);
  for (const variable of module.variables()) {
    finder.addType(variable.valueType);
    if (variable.initializer !== undefined) finder.addConstant(variable.initializer);
  }
  for (const alias of module.aliases()) {
    finder.addType(alias.valueType);
    finder.addConstant(alias.target);
  }
  for (const fn of module.functions()) finder.addFunction(fn);
  for (const nodes of module.namedMetadata.values()) for (const node of nodes) finder.addMetadata(node);
  // TypeFinder misses a struct that only this metadata references, so LLVM prints text that it cannot parse.
  for (const node of finder.deferredMetadata) finder.addMetadata(node);
  for (const { attachments } of module.variables()) for (const { node } of attachments) finder.addMetadata(node);
  return finder.structs;
}

class StructFinder {
  readonly structs: TypeId[] = [];
  readonly deferredMetadata = new Set<MetadataId>();
  readonly #context: Context;
  readonly #seenTypes: boolean[] = [];
  readonly #seenConstants = new Set<ConstantId>();
  readonly #seenMetadata = new Set<MetadataId>([NO_METADATA]);
  readonly #seenAttributes = new Set<AttributeList>();

  constructor(context: Context) {
    this.#context = context;
  }

  addType(root: TypeId): void {
    if (this.#seenTypes[root]) return;
    this.#seenTypes[root] = true;
    const pending = [root];
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      const type = this.#context.types.get(id);
      if (type.kind === "struct" && type.name !== undefined) this.structs.push(id);
      for (const part of getSubtypes(type).toReversed()) {
        if (!this.#seenTypes[part]) pending.push(part);
        this.#seenTypes[part] = true;
      }
    }
  }

  addConstant(id: ConstantId): void {
    if (this.#seenConstants.has(id)) return;
    this.#seenConstants.add(id);
    const constant = this.#context.constants.get(id);
    if (constant.kind === "metadata") return this.addMetadata(constant.metadata);
    this.addType(constant.type);
    if (constant.kind === "expression") this.addType(constant.auxType);
    for (const operand of getConstantOperands(constant)) this.addConstant(operand);
  }

  addMetadata(root: MetadataId): void {
    const pending = [root];
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      if (this.#seenMetadata.has(id)) continue;
      this.#seenMetadata.add(id);
      const metadata = this.#context.metadata.get(id);
      if (metadata.kind === "constant") this.addConstant(metadata.constant);
      else if (metadata.kind !== "string") for (const operand of metadata.operands.toReversed()) pending.push(operand);
    }
  }

  addFunction(fn: GlobalFunction): void {
    this.addType(fn.valueType);
    this.#addAttributes(fn.attributes);
    for (const constant of [fn.personality, fn.prefix, fn.prologue])
      if (constant !== undefined) this.addConstant(constant);
    const body = fn.body?.();
    for (const { node } of body?.attachments ?? fn.attachments) this.deferredMetadata.add(node);
    if (body) this.#addBody(body);
  }

  #addAttributes(list: AttributeList): void {
    if (this.#seenAttributes.has(list)) return;
    this.#seenAttributes.add(list);
    for (const attribute of [list.function, list.result, ...list.parameters].flat()) {
      if (attribute.kind === "type") this.addType(attribute.type);
    }
  }

  #addBody(body: Body): void {
    for (let instruction = body.entry; instruction < body.size; instruction++) {
      const op = body.op(instruction);
      this.addType(body.type(instruction));
      for (let index = 0, count = body.getOperandCount(instruction); index < count; index++) {
        const operand = body.operand(instruction, index);
        if (isConstant(operand)) this.addConstant(operand);
      }
      if (op === Op.GetElementPtr || op === Op.Alloca) this.addType(body.getAuxType(instruction));
      if (isCall(op)) this.#addAttributes(body.getCallSite(instruction).attributes);
      const notes = body.notes.get(instruction);
      if (notes?.attachments)
        for (const { node } of sortAttachments(this.#context, notes.attachments)) this.addMetadata(node);
      for (const operand of notes?.records?.flatMap(({ operands }) => operands) ?? []) {
        if (operand.kind === "node") this.deferredMetadata.add(operand.node);
        else
          for (const value of operand.kind === "list" ? operand.values : [operand.value])
            if (isConstant(value)) this.addConstant(value);
      }
    }
  }
}
