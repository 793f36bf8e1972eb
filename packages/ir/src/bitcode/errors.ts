import { InputError } from "../support/errors.ts";

/** A bitcode read error without a file name; `withErrorContext` adds it. */
class BitcodeError extends Error {
  readonly category: "malformed" | "unsupported";

  constructor(category: BitcodeError["category"], message: string) {
    super(message);
    this.category = category;
  }
}

/** Throws for input that violates the bitcode format. */
export function throwMalformed(message: string): never {
  throw new BitcodeError("malformed", message);
}

/** Throws for input that may be valid but uses a `feature` that this reader does not implement. */
export function throwUnsupported(feature: string): never {
  throw new BitcodeError("unsupported", feature);
}

export interface BitcodeOrigin {
  readonly file: string;
  /** Empty until the identification block is read. */
  producer: string;
}

/** Runs `read` and converts a BitcodeError to an InputError that names the file and, if known, the producer. */
export function withErrorContext<T>(origin: BitcodeOrigin, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof BitcodeError)) throw error;
    const producerSuffix = origin.producer === "" ? "" : ` (written by ${origin.producer})`;
    throw new InputError(`${error.category} bitcode${producerSuffix}: ${error.message}`, origin.file);
  }
}
