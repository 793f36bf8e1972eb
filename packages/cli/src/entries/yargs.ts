export { default } from "yargs";
