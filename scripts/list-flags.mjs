// Prints the commands, arguments, flags and exit codes of a built reins as JSON. The argument is its folder.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "./commands.mjs";

const folder = resolve(process.argv[2] ?? root, "dist/cli");
const { Command } = createRequire(resolve(folder, "bin.js"))("commander");
const commands = {};

function describe(command, name) {
  const words = command.registeredArguments.map(({ required, variadic }, index) => [
    `argument ${index + 1}`,
    { required, repeats: variadic },
  ]);
  const flags = command.options.flatMap((option) => {
    const value = option.required ? "required" : option.optional ? "optional" : "none";
    const { mandatory: required, variadic: repeats, argChoices: choices, conflictsWith: conflicts } = option;
    return [option.short, option.long].flatMap((flag) =>
      flag ? [[flag, { value, required, repeats, choices, conflicts }]] : [],
    );
  });
  commands[name] = Object.fromEntries([...words, ...flags]);
  for (const child of command.commands)
    for (const word of [child.name(), ...child.aliases()]) describe(child, `${name} ${word}`);
}

// The parsers are described in place of being run, so hidden flags are listed too.
const STOP = new Error("The parser has been described.");
Command.prototype.parse = Command.prototype.parseAsync = function () {
  describe(this, this.name());
  throw STOP;
};
const { main } = await import(pathToFileURL(resolve(folder, "program.js")).href);
for (const args of [[], ["pty"]]) await main(args).catch((error) => error === STOP || Promise.reject(error));

const { EXIT } = await import(pathToFileURL(resolve(folder, "exit-codes.js")).href);
const oneLine = (_key, value) => (value === false || value?.length === 0 ? undefined : value);
const text = JSON.stringify({ exitCodes: EXIT, commands }, oneLine, 2);
process.stdout.write(`${text.replace(/\{\n {8}[^{}]*\}/g, (flag) => flag.replace(/\s+/g, " "))}\n`);
