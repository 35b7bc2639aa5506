// `npm run demo [-- AGENT | all]`: a real agent CLI repairs a failing test, with a scripted model behind it.
import { prepare } from "./commands.mjs";

prepare();
await import("./demo-repair.mjs");
