import { extname } from "node:path";
import { fileURLToPath } from "node:url";

/** The path of a module that another process loads. `name` has no extension: it gets that of the module at `from`. */
export function shippedFile(name: string, from: string): string {
  return fileURLToPath(new URL(name + extname(fileURLToPath(from)), from));
}
