// Control characters, lone surrogates, line and paragraph separators, and bidirectional controls.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Serializes `value` on one line and escapes `UNPRINTABLE`; of the controls, `JSON.stringify` escapes only C0. */
export function toPrintableJson(value: unknown): string {
  const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(UNPRINTABLE, escapeCharacter);
}

/** Escapes each `UNPRINTABLE` character in `text`, as in `\x1b` or `\u202e`. */
export function toPrintable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const digits = character.charCodeAt(0).toString(16);
    return digits.length <= 2 ? `\\x${digits.padStart(2, "0")}` : `\\u${digits.padStart(4, "0")}`;
  });
}
