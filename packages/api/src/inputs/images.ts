import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import {
  BinaryReader,
  type Image,
  InputError,
  isLinkedElf,
  isThinArchive,
  readArchiveMembers,
  unpackImages,
  type UnpackResult,
} from "@lto-sim/ir";
import { readBytes, readStart } from "../system/files.ts";

function canHoldDeviceCode(path: string): boolean {
  if (!existsSync(path)) return true;
  const stats = statSync(path);
  return stats.isFile() && stats.size > 0 && !isLinkedElf(readStart(path));
}

/**
 * Reads each distinct file once and opens its containers. With `isCommand`, the paths come from a link command, so some
 * have no device code by design: shared libraries, empty files, and pipes, which only the command itself may consume.
 */
export function openFiles(paths: Iterable<string>, isCommand: boolean): Map<string, UnpackResult> {
  const contents = [...new Set(paths)]
    .filter((path) => !isCommand || canHoldDeviceCode(path))
    .map((path) => ({ file: path, bytes: readBytes(path) }));
  const empty = contents.find(({ bytes }) => bytes.length === 0);
  if (empty) throw new InputError("is empty", empty.file);
  return new Map(contents.map((image) => [image.file, openContainers(image)]));
}

const resolveMemberPath = (archive: string, member: string): string => resolve(dirname(archive), member);

/** Returns `path` and, for a thin archive, the paths of its members. */
export function listBackingFiles(path: string): string[] {
  if (!isThinArchive(readStart(path))) return [path];
  const members = readArchiveMembers(new BinaryReader(path, readBytes(path)));
  return [path, ...Array.from(members, ({ name }) => resolveMemberPath(path, name))];
}

export function openContainers(image: Image): UnpackResult {
  return unpackImages(image, (archive, member) => {
    try {
      return readBytes(resolveMemberPath(archive, member));
    } catch (error) {
      throw error instanceof InputError ? new InputError(`thin archive member ${error.message}`, archive) : error;
    }
  });
}
