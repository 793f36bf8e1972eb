import { existsSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { InputError } from "@lto-sim/ir";
import { hasReplacementCharacter } from "./shell.ts";

/** Converts a system error to an `InputError` that names `path`. Returns other errors unchanged. */
export function toInputError(error: unknown, path: string): unknown {
  const errno = (error as NodeJS.ErrnoException | undefined)?.errno;
  // The errors that Node raises itself, as in `rmSync`, have a positive number.
  const cause = errno === undefined ? undefined : getSystemErrorMap().get(-Math.abs(errno))?.[1];
  return cause === undefined ? error : new InputError(cause, path);
}

/**
 * Node replaces the bytes of an argument that are not UTF-8 with U+FFFD, so such a path names another file. A file or
 * directory that really has this character in its name is accepted.
 */
function checkPath(path: string): void {
  if (path.includes("\0")) throw new InputError("a path cannot contain a NUL character", path);
  const lossyPrefix = hasReplacementCharacter(path) ? /^.*\ufffd[^/]*/s.exec(path)?.[0] : undefined;
  if (lossyPrefix !== undefined && !existsSync(lossyPrefix)) {
    throw new InputError("the path is not valid UTF-8; rename the file, or pass a symbolic link to it", path);
  }
}

/** Runs `callback`, converting system errors to an `InputError` that names `path`. */
export function withPathContext<T>(path: string, callback: () => T): T {
  checkPath(path);
  try {
    return callback();
  } catch (error) {
    throw toInputError(error, path);
  }
}
