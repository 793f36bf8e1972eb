export { parseCommandLine } from "./commands/command-line.ts";
