#!/usr/bin/env node
// A PreToolUse hook. It reads the call from stdin; exit code 2 blocks it, and the model reads stderr.
import { json } from "node:stream/consumers";

const { tool_input } = await json(process.stdin);
if (/\bgit\b.*\bpush\b.*\s(--force|-f)\b/.test(tool_input.command)) {
  console.error("Force-pushing is not allowed here. Push a new branch instead.");
  process.exit(2);
}
