import { fstatSync, writeFileSync } from "node:fs";
import { EXIT } from "../exit-codes.ts";

/** Makes the command fail if its output was lost. A reader that has left, as with `| head`, is no error. */
export function failOnLostOutput(): void {
  let lost: string | undefined;
  for (const name of ["stdout", "stderr"] as const) {
    const stream = process[name];
    stream.on("error", ({ code, message }: NodeJS.ErrnoException) => {
      if (code !== "EPIPE" && code !== "ECONNRESET") lost ??= `Cannot write to ${name}: ${message}.`;
    });
    if (!fstatSync(stream.fd).isFile()) continue;
    // Node takes a write that filled the disk halfway for a whole one.
    stream._write = (chunk, _encoding, done) => {
      try {
        writeFileSync(stream.fd, chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    };
  }
  process.on("exit", () => {
    if (lost === undefined) return;
    process.stderr.write(`error: ${lost} The output is not complete.\n`);
    process.exitCode = EXIT.failed;
  });
}
