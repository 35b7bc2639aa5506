// Reads the latest stored session of a directory.
import { listSessions, readSession } from "../../dist/index.js";

const [HOME, cwd] = process.argv.slice(2);
const start = performance.now();
const [entry] = await listSessions({ agent: "claude", cwd, env: { HOME } });
const { turns } = await readSession(entry);
const peakMegabytes = process.resourceUsage().maxRSS / 1000;
process.stdout.write(`${JSON.stringify({ turns: turns.length, ms: performance.now() - start, peakMegabytes })}\n`);
