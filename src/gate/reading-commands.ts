/** A command that only reads, as long as it has no flag beyond those listed. */
export interface Reader {
  /** Short flags that take no value. `#` allows a bare count, as in `-5`. */
  flags: string;
  /** Short flags that take a value. */
  valued?: string;
  /** Long flags. One that ends in `=` needs a value; the others may be given one with `=`. */
  long?: string;
  /** What its other arguments are. Default: paths. A pattern comes first, unless `-e` gave it. */
  operands?: "pattern-and-paths" | "text" | "none";
  /** It goes through folders, the current one by default. */
  searches?: "names" | "contents";
}

const GREP_LONG =
  "line-number ignore-case invert-match word-regexp fixed-strings count files-with-matches files-without-match only-matching " +
  "with-filename no-filename quiet color max-count= context= before-context= after-context= regexp=";

export const READERS: Readonly<Record<string, Reader>> = {
  cat: { flags: "AbEnsTv" },
  cd: { flags: "" },
  cut: { flags: "s", valued: "bcdf" },
  echo: { flags: "", operands: "text" },
  grep: {
    flags: "#abcEFHhIiLlnoPqrsvwx",
    valued: "ABCem",
    long: `${GREP_LONG} recursive extended-regexp include= exclude= exclude-dir=`,
    operands: "pattern-and-paths",
  },
  head: { flags: "#qv", valued: "cn", long: "lines= bytes=" },
  ls: { flags: "1AaCdFGhilnpRrSst", long: "all color", searches: "names" },
  nl: { flags: "", valued: "bnsvw" },
  pwd: { flags: "LP", operands: "none" },
  rg: {
    flags: "acFHIilNnoPqSsUuvwx",
    valued: "ABCeMgmTt",
    long: `${GREP_LONG} files hidden no-ignore no-heading heading smart-case multiline json glob= iglob= type= type-not= max-depth= max-columns= sort=`,
    operands: "pattern-and-paths",
    searches: "contents",
  },
  // Its script is checked apart: see SED_SCRIPT.
  sed: { flags: "n", operands: "pattern-and-paths" },
  sort: { flags: "fhnruV", valued: "kt" },
  tail: { flags: "#qv", valued: "cn", long: "lines= bytes=" },
  true: { flags: "", operands: "none" },
  // A second operand would be an output file.
  uniq: { flags: "cdiu", operands: "none" },
  wc: { flags: "clmw" },
};

/** Printing ranges of lines, and nothing else: sed's other commands can write and execute. */
export const SED_SCRIPT = /^(\d+|\$)(,(\+?\d+|\$))?p(; ?(\d+|\$)(,(\+?\d+|\$))?p)*$/;

/** The tests and operators of `find`, with the number of values that each takes. */
export const FIND_WORDS: Readonly<Record<string, 0 | 1>> = Object.fromEntries([
  ..."( ) ! -a -and -o -or -not -empty -print -print0 -prune".split(" ").map((word) => [word, 0]),
  ..."-name -iname -path -ipath -type -maxdepth -mindepth -size -mtime -mmin".split(" ").map((word) => [word, 1]),
]);

const GIT_DIFF_LONG =
  "stat numstat shortstat summary name-only name-status patch no-patch unified color no-color word-diff no-ext-diff " +
  "ignore-all-space diff-filter find-renames";
const GIT_LOG_LONG = `${GIT_DIFF_LONG} oneline format pretty abbrev-commit date decorate`;

/** The subcommands of `git`. Those that can show files' contents are marked as searching them. */
export const GIT_READERS: Readonly<Record<string, Reader>> = {
  blame: { flags: "esw", valued: "L", long: "date porcelain", searches: "contents" },
  branch: { flags: "arv", long: "all list show-current", operands: "none" },
  diff: { flags: "#bMpUw", long: `${GIT_DIFF_LONG} cached staged check merge-base`, searches: "contents" },
  log: {
    flags: "#pUw",
    valued: "n",
    long: `${GIT_LOG_LONG} all graph follow reverse no-merges first-parent max-count= author= grep= since= until=`,
    searches: "contents",
  },
  "ls-files": { flags: "cdmo", long: "cached modified others exclude-standard" },
  "rev-parse": { flags: "", long: "abbrev-ref short show-toplevel verify is-inside-work-tree" },
  show: { flags: "#psUw", long: GIT_LOG_LONG, searches: "contents" },
  status: { flags: "bs", long: "short branch porcelain untracked-files" },
};
