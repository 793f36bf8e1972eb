/** A codec defines the stored representation of a value once, for both the writer and the validating reader. */
import { Buffer } from "node:buffer";
import { type ByteString, toByteString } from "../model/byte-string.ts";
import { toDebugScalar } from "../model/debug-node-schemas.ts";
import { MAX_INTEGER_BITS } from "../support/limits.ts";

/** A validation error in a stored module. The reader adds the file name. */
export class MessagePackError extends Error {
  /** The keys and indices of the invalid value, outermost first. */
  readonly path: (string | number)[] = [];
}

export function throwInvalid(message: string): never {
  throw new MessagePackError(message);
}

/** Runs `read` and prepends `key` to the path of any MessagePackError. */
export function withErrorPath<T>(key: string | number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof MessagePackError) error.path.unshift(key);
    throw error;
  }
}

export interface Codec<T> {
  readonly write: (value: T) => unknown;
  readonly read: (stored: unknown) => T;
}

export type FieldCodecs<T> = { readonly [Key in keyof T]-?: Codec<T[Key]> };

function createCheckedCodec<T>(description: string, isValid: (stored: unknown) => boolean): Codec<T> {
  return {
    write: (value) => value,
    read: (stored) => (isValid(stored) ? (stored as T) : throwInvalid(`expected ${description}`)),
  };
}

export const unknownCodec = createCheckedCodec<unknown>("anything", () => true);
export const array = createCheckedCodec<readonly unknown[]>("an array", Array.isArray);
export const boolean = createCheckedCodec<boolean>("true or false", (stored) => typeof stored === "boolean");
export const text = createCheckedCodec<string>("a string", (stored) => typeof stored === "string");
export const binary = createCheckedCodec<Uint8Array>("binary data", (stored) => stored instanceof Uint8Array);
export const map = createCheckedCodec<Readonly<Record<string, unknown>>>(
  "a map",
  (stored) => typeof stored === "object" && stored !== null && Object.getPrototypeOf(stored) === Object.prototype,
);

export function createUnsignedCodec(maximum = Number.MAX_SAFE_INTEGER): Codec<number> {
  return createCheckedCodec(
    `a number from 0 to ${maximum}`,
    (stored) => Number.isInteger(stored) && Number(stored) >= 0 && Number(stored) <= maximum,
  );
}

export function createEnumCodec<const Word extends string>(words: readonly Word[]): Codec<Word> {
  return createCheckedCodec(words.length > 12 ? "a known name" : `one of ${words.join(", ")}`, (stored) =>
    words.includes(stored as Word),
  );
}

export function convertCodec<Stored, T>(
  codec: Codec<Stored>,
  from: (stored: Stored) => T,
  to: (value: T) => Stored,
): Codec<T> {
  return { write: (value) => codec.write(to(value)), read: (stored) => from(codec.read(stored)) };
}

/** Stored as a string if all bytes are ASCII, otherwise as binary data. */
export const byteString: Codec<ByteString> = {
  write: (value) => (/[\u0080-\u00ff]/.test(value) ? Buffer.from(value, "latin1") : value),
  read: (stored) =>
    typeof stored === "string" ? toByteString(stored) : Buffer.from(binary.read(stored)).toString("latin1"),
};

/** Stored as a decimal string outside the safe integer range. */
export const integer: Codec<number | bigint> = {
  write: (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value)),
  read: (stored) => {
    if (Number.isSafeInteger(stored)) return stored as number;
    const isDecimal = typeof stored === "string" && stored.length <= MAX_INTEGER_BITS / 3 && /^-?\d+$/.test(stored);
    return isDecimal ? toDebugScalar(BigInt(stored)) : throwInvalid("expected an integer");
  },
};

export function createListCodec<T>(item: Codec<T>): Codec<readonly T[]> {
  return {
    write: (values) => values.map((value) => item.write(value)),
    read: (stored) => array.read(stored).map((element, index) => withErrorPath(index, () => item.read(element))),
  };
}

/** Omits the value if it equals `defaultValue`. */
export function withDefault<T>(codec: Codec<T>, defaultValue: NoInfer<T>): Codec<T> {
  return {
    write: (value) => (value === defaultValue ? undefined : codec.write(value)),
    read: (stored) => (stored === undefined ? defaultValue : codec.read(stored)),
  };
}

export const makeOptional = <T>(codec: Codec<T>): Codec<T | undefined> =>
  withDefault<T | undefined>(codec as Codec<T | undefined>, undefined);
export const flag = withDefault(boolean, false);

/** Creates a codec for a list that is omitted when empty. */
export function createOptionalListCodec<T>(item: Codec<T>): Codec<readonly T[]> {
  const { write, read } = withDefault(createListCodec(item), []);
  return { write: (values) => (values.length === 0 ? undefined : write(values)), read };
}

/** Creates a codec for a map with the keys of `fields`. Unknown keys are rejected, since they may affect semantics. */
export function createRecordCodec<T>(fields: FieldCodecs<T>): Codec<T> {
  const entries = Object.entries(fields) as [keyof T & string, Codec<T[keyof T & string]>][];
  return {
    write: (value) => {
      const stored: Record<string, unknown> = {};
      for (const [key, codec] of entries) {
        const written = codec.write(value[key]);
        if (written !== undefined) stored[key] = written;
      }
      return stored;
    },
    read: (input) => {
      const stored = map.read(input);
      for (const key in stored) if (!Object.hasOwn(fields, key)) withErrorPath(key, () => throwInvalid("unknown key"));
      const value: Partial<T> = {};
      for (const [key, codec] of entries) value[key] = withErrorPath(key, () => codec.read(stored[key]));
      return value as T;
    },
  };
}

/** The members of union `T` whose `kind` includes `Kind`. */
type OfKind<T, Kind> = T extends { readonly kind: infer MemberKind } ? (Kind extends MemberKind ? T : never) : never;

/** Creates a codec for a union that is discriminated by the key `kind`. */
export function createVariantCodec<T extends { readonly kind: string }>(cases: {
  readonly [Kind in T["kind"]]: FieldCodecs<Omit<OfKind<T, Kind>, "kind">>;
}): Codec<T> {
  const kind = createEnumCodec(Object.keys(cases));
  const codecs = new Map(
    Object.entries<object>(cases).map(([name, fields]) => [
      name,
      createRecordCodec({ kind, ...fields } as FieldCodecs<T>),
    ]),
  );
  return {
    write: (value) => (codecs.get(value.kind) as Codec<T>).write(value),
    read: (stored) =>
      (codecs.get(withErrorPath("kind", () => kind.read(map.read(stored).kind))) as Codec<T>).read(stored),
  };
}
