#!/usr/bin/env node
import { version } from "../core/version.ts";

const args = process.argv.slice(2);
// Tools ask this often, and it needs none of the commands.
if (args.length === 1 && args[0] === "--version") process.stdout.write(`${version}\n`);
else process.exitCode = await (await import("./program.ts")).main(args);
