import { Buffer, isUtf8 } from "node:buffer";

/**
 * LLVM's names and strings are byte sequences. They are stored with one character per byte, so that arbitrary bytes
 * survive a round trip and `<` orders them as LLVM does.
 */
export type ByteString = string;

const NOT_ASCII = /[\u0080-\uffff]/;

/** A lead byte with the continuation bytes that it announces, or any other byte that is not ASCII. */
const ENCODED_CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

function decodeCharacter(character: ByteString): string {
  const buffer = Buffer.from(character, "latin1");
  return isUtf8(buffer) ? buffer.toString() : buffer.toString("hex").replace(/../g, "\\x$&");
}

/** Decodes `bytes` as UTF-8, for reports and messages. An invalid byte becomes `\xNN`, so distinct names stay distinct. */
export function toText(bytes: ByteString): string {
  return NOT_ASCII.test(bytes) ? bytes.replace(ENCODED_CHARACTER, decodeCharacter) : bytes;
}

export function toByteString(text: string): ByteString {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

export function compareNames(left: ByteString, right: ByteString): number {
  return left < right ? -1 : left > right ? 1 : 0;
}
