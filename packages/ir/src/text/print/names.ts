import type { ByteString } from "../../model/byte-string.ts";

function escapeAsHex(character: string): string {
  return `\\${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

export function quoteString(text: ByteString): string {
  return `"${text.replace(/[^ !#-[\]-~]/g, (character) => (character === "\\" ? "\\\\" : escapeAsHex(character)))}"`;
}

/** Prints the name after `@`, `%` or `$`, quoted if necessary. */
export function printName(name: ByteString): string {
  return /^[a-zA-Z._-][\w.-]*$/.test(name) ? name : quoteString(name);
}

/** Prints the name after `!`, which uses hexadecimal escapes instead of quotes. */
export function printMetadataName(name: ByteString): string {
  return name.replace(/^\d|[^\w.$-]/g, escapeAsHex);
}

/** Makes names unique by appending a numeric suffix to a name in use, as LLVM's symbol tables do. */
export class UniqueNames {
  readonly #usedNames = new Set<ByteString>();
  readonly #separator: string;
  #nextSuffix: number;

  constructor(separator: string, firstSuffix: number) {
    this.#separator = separator;
    this.#nextSuffix = firstSuffix;
  }

  makeUnique(name: ByteString): ByteString {
    let candidate = name;
    while (this.#usedNames.has(candidate)) candidate = `${name}${this.#separator}${this.#nextSuffix++}`;
    this.#usedNames.add(candidate);
    return candidate;
  }
}
