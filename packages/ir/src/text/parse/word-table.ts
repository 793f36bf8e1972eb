import type { Lexer } from "./lexer.ts";

const SLOTS = 256;

/** Looks up the lexer's current word. Recent results are cached by the lexer's hash, which is faster than a Map. */
export class WordTable<T> {
  readonly #lookUpWord: (word: string) => T;
  readonly #words = Array<string | undefined>(SLOTS).fill(undefined);
  readonly #values = Array<T | undefined>(SLOTS).fill(undefined);

  constructor(lookUp: (word: string) => T) {
    this.#lookUpWord = lookUp;
  }

  get({ word, hash }: Lexer): T | undefined {
    if (word === "") return undefined;
    const slot = hash & (SLOTS - 1);
    if (this.#words[slot] !== word) {
      this.#values[slot] = this.#lookUpWord(word);
      this.#words[slot] = word;
    }
    return this.#values[slot];
  }
}

export function createWordTable<T>(values: ReadonlyMap<string, T>): WordTable<T | undefined> {
  return new WordTable((word) => values.get(word));
}
