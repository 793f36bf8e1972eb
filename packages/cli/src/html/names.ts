import { toPrintable, truncateMiddle } from "@lto-sim/api";
import { demangleSymbol } from "@lto-sim/simulator";
import type { NameFormatter } from "../render/format/kernels.ts";
import { formatClauses, type Message } from "../render/format/messages.ts";

export const MAX_LISTED_NAMES = 8;
const MAX_TEXT_LENGTH = 20_000;

/** Bounds what an enormous symbol adds to the page. */
export const limitText = (text: string): string => truncateMiddle(text, MAX_TEXT_LENGTH);

export const formatFullName = (symbol: string): string => limitText(demangleSymbol(symbol));

export function formatPageMessage(message: Message, formatName: NameFormatter): string[] {
  return formatClauses(message, formatName).map((clause) => toPrintable(limitText(clause)));
}
