// Decides whether `run` has anything to simulate. The launcher bundles this without the rest of the program.
import { openFiles } from "../inputs/images.ts";
import { type LinkCommand, parseLinkCommand } from "../link-command/command.ts";
import { findSourceFile } from "../link-command/compiler-flags.ts";
import { listHostFiles } from "../link-command/host-inputs.ts";
import { mayLinkDeviceCode } from "../link-command/offload-driver.ts";
import { hasUnreadableResponseFile } from "../link-command/response-files.ts";

/** Returns undefined if the arguments alone show that there is no device link, or if the command will reject them. */
export function parseDeviceLinkCommand(words: readonly string[]): LinkCommand | undefined {
  const command = hasUnreadableResponseFile(words) ? undefined : parseLinkCommand(words);
  return command && mayLinkDeviceCode(command) ? command : undefined;
}

/** Whether the arguments or the input files of `words` show that it has no device link. False if they are invalid. */
export function isHostCommand(words: readonly string[]): boolean {
  try {
    const command = parseDeviceLinkCommand(words);
    if (!command) return true;
    if (command.kind !== "driver" || findSourceFile(command.flags) !== undefined) return false;
    const paths = listHostFiles(command.flags, command.directory);
    const hasImages = (path: string): boolean => (openFiles([path], true).get(path)?.images.length ?? 0) > 0;
    return paths.length > 0 && !paths.some(hasImages);
  } catch {
    // The simulation meets the same error, and reports it.
    return false;
  }
}
