// Reports where the wall time of a link goes.
import type { SerialPhase } from "@lto-sim/amdgpu-target";
import { sumBy, toText } from "@lto-sim/ir";
import type { PhaseContributor, PhaseReport } from "../model/report.ts";
import { roundSeconds, type Schedule, type TimeSlot } from "./schedule.ts";

const MAX_CONTRIBUTORS = 3;

function rankContributors(items: SerialPhase["items"]): PhaseContributor[] {
  return items
    .filter(({ seconds }) => seconds > 0)
    .sort((left, right) => right.seconds - left.seconds)
    .slice(0, MAX_CONTRIBUTORS)
    .map(({ name, file, seconds }) => ({
      ...(name !== undefined && { function: toText(name) }),
      file,
      seconds: roundSeconds(seconds),
    }));
}

/** Returns the serial phases in order, then code generation. Their seconds add up to the wall time. */
export function reportPhases({ serial, slots, wallSeconds }: Schedule): PhaseReport[] {
  const phases = serial.map(({ name, seconds, items = [] }) => ({
    name,
    seconds: roundSeconds(seconds),
    contributors: rankContributors(items),
  }));
  const last = slots.reduce<TimeSlot | undefined>(
    (latest, slot) => (latest && latest.end >= slot.end ? latest : slot),
    undefined,
  );
  const { functions = [], getSeconds = () => 0 } = last?.task ?? {};
  const items = functions.map((fn) => ({ name: fn.name, file: fn.file, seconds: getSeconds(fn) }));
  const seconds = roundSeconds(Math.max(0, wallSeconds - sumBy(serial, (step) => step.seconds)));
  return [...phases, { name: "codegen", seconds, contributors: rankContributors(items) }];
}
