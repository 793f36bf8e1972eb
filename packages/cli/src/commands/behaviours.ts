import { describeBehaviours, getBehaviours } from "@lto-sim/amdgpu-target";
import { InputError, RELEASES } from "@lto-sim/ir";
import type { Arguments } from "../arguments/options.ts";
import { printOutput } from "../system/terminal.ts";
import { ExitStatus } from "./exit-status.ts";

export async function runBehaviours({ rest }: Arguments): Promise<ExitStatus> {
  if (rest.length > 0) throw new InputError("behaviours takes no arguments");
  const releases = RELEASES.map((release) => ({ release, behaviours: getBehaviours(release) }));
  const rows = describeBehaviours().map(({ key, name, description, values }) => {
    const history = releases.map(({ release, behaviours }) => `${release}: ${behaviours[key]}`).join(", ");
    return `${name}=${values.join("|")}\n  ${description}\n  ${history}\n`;
  });
  printOutput(rows.join("\n"));
  return ExitStatus.Success;
}
