import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import type { Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { findBinary } from "../process/find-binary.ts";
import { isInside, rootsOf } from "./paths.ts";

/** Programs that run what their arguments or their working directory hold. */
const RUNNERS = new RegExp(
  `^(${"(ba|da|z|k|fi)?sh source \\. env exec eval xargs timeout nice nohup time node(js)? deno bunx? tsx ts-node np[mx] pnp[mx] yarn python pypy uvx? pipx poetry pipenv ruby bundle rake perl php lua Rscript pwsh [gm]?awk java go cargo dotnet make just task mise direnv nix gradle mvn".replaceAll(" ", "|")})[\\d.]*$`,
);

export const runsOtherCode = (program: string): boolean => RUNNERS.test(basename(program));

/** The file of the project that the agent's `PATH` would take for a program, as `node_modules/.bin` does under npm. */
export function projectProgram(name: string, places: Places, cwd: string): string | undefined {
  const roots = rootsOf(places);
  for (const folder of places.env?.PATH?.split(delimiter) ?? []) {
    const path = resolve(cwd, folder, name);
    if (findBinary(path, "") === undefined) continue;
    return roots.some((root) => isInside(path, root) || isInside(followLinks(path), root)) ? path : undefined;
  }
  return undefined;
}

/** A program from the part of `PATH` that the project cannot supply. */
export function outsideProgram(name: string, places: Places): string | undefined {
  const roots = rootsOf(places);
  return (places.env?.PATH ?? process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find(
      (path) =>
        findBinary(path, "") && !roots.some((root) => isInside(path, root) || isInside(followLinks(path), root)),
    );
}
