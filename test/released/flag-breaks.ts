/** What a command line that worked with `old` would miss in `current`. Both come from scripts/list-flags.mjs. */
export function flagBreaks(old, current) {
  const codes = Object.entries(old.exitCodes).flatMap(([name, code]) =>
    current.exitCodes[name] === code ? [] : `the exit code ${code} has changed`,
  );
  const flags = Object.entries(old.commands).flatMap(([command, before]) => {
    const now = current.commands[command];
    if (now === undefined) return `${command} is gone`;
    const isOld = (key) => `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}` in before;
    return Object.keys({ ...before, ...now }).flatMap((name) => {
      const [was, is] = [before[name], now[name]];
      const problem = [
        is === undefined && "is gone",
        is?.required && !was?.required && "is now required",
        was && is?.value !== was.value && "takes its value in another way",
        was?.repeats && !is?.repeats && "no longer repeats",
        was && is?.choices && !was.choices?.every((one) => is.choices.includes(one)) && "takes fewer values",
        was && is?.conflicts?.some((key) => isOld(key) && !was.conflicts?.includes(key)) && "excludes more flags",
      ].find(Boolean);
      return problem ? `${command} ${name} ${problem}` : [];
    });
  });
  return [...codes, ...flags];
}
