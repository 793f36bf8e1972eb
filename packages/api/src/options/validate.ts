// Validates the library's arguments at run time, so that a misspelled option from an untyped caller is not ignored.
import { describeBehaviours, isOptionTable, type OptionDescriptor, type OptionType } from "@lto-sim/amdgpu-target";
import { InputError } from "@lto-sim/ir";
import * as v from "valibot";
import { formatSuggestion } from "./suggest.ts";
import { API_OPTIONS } from "./table.ts";
import { LOAD_MODES } from "./types.ts";

const text = v.pipe(v.string(), v.nonEmpty());
const integer = v.pipe(v.number(), v.integer(), v.minValue(0));
const path = v.pipe(text, v.excludes("\0", "a path cannot contain NUL"));
const inputList = v.array(
  v.union([
    path,
    v.strictObject({ path, load: v.optional(v.picklist(LOAD_MODES)) }),
    v.strictObject({
      command: v.pipe(v.array(v.pipe(v.string(), v.excludes("\0"))), v.nonEmpty()),
      directory: v.optional(path),
    }),
  ]),
);

function createRecordSchema(entries: readonly (readonly [string, v.GenericSchema])[]): v.GenericSchema {
  return v.partial(v.strictObject(Object.fromEntries(entries)));
}

const SCALAR_SCHEMAS: Record<OptionType & string, v.GenericSchema> = {
  boolean: v.boolean(),
  string: text,
  integer,
  bytes: integer,
  decimal: v.pipe(v.number(), v.minValue(0)),
  scale: v.pipe(v.number(), v.finite(), v.gtValue(0)),
  integers: v.array(integer),
  strings: v.array(text),
  flags: v.array(v.array(v.string())),
  behaviours: v.lazy(() =>
    createRecordSchema(
      describeBehaviours().map(({ key, values }) => [key, v.union(values.map((value) => v.literal(value)))]),
    ),
  ),
  kernelBytes: v.array(v.strictObject({ kernel: v.optional(text), bytes: integer })),
  callback: v.function(),
};

function createSchema(type: OptionDescriptor["type"]): v.GenericSchema {
  if (typeof type === "string") return SCALAR_SCHEMAS[type];
  if (!isOptionTable(type)) return v.picklist(type);
  return createRecordSchema(Object.entries(type).map(([key, field]) => [key, createSchema(field.type)]));
}

function checkValue(schema: v.GenericSchema, value: unknown, name: string): void {
  const [issue] = v.safeParse(schema, value, { abortEarly: true }).issues ?? [];
  if (issue) throw new InputError(`${[name, v.getDotPath(issue)].filter(Boolean).join(".")}: ${issue.message}`);
}

/** Throws an `InputError` if `inputs` or `options` do not match the declared types of the library function `name`. */
export function checkRequest(name: string, inputs: unknown, options: object): void {
  checkValue(inputList, inputs, "inputs");
  checkValue(v.looseObject({}), options, "options");
  const accepted = Object.entries<OptionDescriptor>(API_OPTIONS).filter(
    ([, { functions }]) => functions?.includes(name) ?? true,
  );
  const keys = accepted.map(([key]) => key);
  const unknown = Object.keys(options).find((key) => !keys.includes(key));
  if (unknown !== undefined)
    throw new InputError(`${name} has no option '${unknown}'${formatSuggestion(unknown, keys)}`);
  checkValue(createSchema(Object.fromEntries(accepted)), options, "options");
}
