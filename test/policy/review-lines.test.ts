import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { exceptions, judge } from "./policy-bench.ts";

// Model-written: what agents run in a review, in about the proportions in which they run it.
const LINES = readFileSync(new URL("review-lines.txt", import.meta.url), "utf8")
  .trim()
  .split("\n");

test("read-only takes at least four of five lines of a review", async () => {
  const refused = await exceptions(judge({ mode: "read-only" }).shell, "allow", LINES);
  expect(refused.length / LINES.length, refused.join("\n")).toBeLessThan(0.2);
  // Substitutions, interpreters, other programs' arguments, the network, and links that are followed.
  expect(refused.filter((line) => !/\$\(|<\(|\{b|awk|xargs|-exec|python3|node --|fetch|grep -R/.test(line))).toEqual(
    [],
  );
});

test.each([
  ["ls && awk 1 a.txt", "`awk` is not a reading command."],
  ["git push", "`git push` is not a reading command."],
  ["git log --oneline --outp=x", "With `--outp=x`, git log may do more than read."],
  ["sort -rx a.txt", "With `-x`, sort"],
  ["sed -n '1w b' a.txt", "With `1w b`, sed"],
  ["git tag v1", "With `v1`, git tag"],
  ["cat a.txt $file", "knows what `$file` becomes"],
  ["LC_ALL=C ls", "`LC_ALL=C` sets a variable."],
  ["cat /etc/hosts", "/etc/hosts lies outside"],
  ["ls > list", "With `>`, it writes"],
  ["[[ -f a.txt ]]", "was not understood"],
  ["cat 'a.txt", "was not understood"],
])("the denial of %s names its cause", async (line, cause) => {
  expect(await judge({ mode: "read-only" }).reason(line)).toContain(cause);
});

test("a deny pattern that catches a line only for not understanding it says so", async () => {
  const { reason } = judge({ mode: "allow-all", deny: ["bash(rm *)"] });
  expect(await reason("case a in a) ls;; esac")).toMatch(/"bash\(rm \*\)"\. This line was not understood/);
  expect(await reason("$tool a")).toContain("cannot tell from the text of this line");
  expect(await reason("rm a")).toBe('This call is denied by the rule "bash(rm *)".');
});
