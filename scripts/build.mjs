// Compiles src/ to a fresh dist/.
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dropInnerTypes, embed } from "./build-embedded.mjs";
import { root, run } from "./commands.mjs";

rmSync(join(root, "dist"), { recursive: true, force: true });
run(process.execPath, [join(root, "node_modules", "typescript", "bin", "tsc")]);
await embed();
dropInnerTypes();
chmodSync(join(root, "dist", "cli", "bin.js"), 0o755);
