#!/usr/bin/env node
import { loadProgram } from "./load-program.ts";

const words = process.argv.slice(2);
if (words[0] === "run") {
  const { findHostCommand, executeCommand } = require(
    `${import.meta.dirname}/host-command.js`,
  ) as typeof import("./host-command.ts");
  const hostCommand = findHostCommand(words);
  if (hostCommand) executeCommand(hostCommand);
}
loadProgram().runCommandLine(words);
