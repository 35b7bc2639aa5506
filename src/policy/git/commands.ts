import type { Reader } from "../reading/arguments.ts";

export interface GitReader extends Reader {
  /** The words of which one must come first. An empty one stands for none. */
  verbs?: string[];
  /** Without one of these flags, an operand names something to create. */
  lists?: string;
}

const writes = /^--(outp(ut?)?(=|$)|ext-|open-|show-sig)|^-O|%[-+ ]?G/;

const DIFF =
  "stat numstat shortstat summary compact-summary dirstat raw name-only name-status patch no-patch unified color no-color " +
  "word-diff color-words color-moved function-context no-ext-diff no-textconv ignore-all-space ignore-space-change " +
  "ignore-space-at-eol ignore-blank-lines ignore-cr-at-eol diff-filter find-renames no-renames no-prefix minimal patience histogram";
const FORMAT = "oneline format pretty abbrev abbrev-commit date decorate no-decorate";
const REVISIONS =
  "all branches tags remotes not reverse merges no-merges first-parent left-right cherry-pick ancestry-path topo-order date-order " +
  "regexp-ignore-case max-count= skip= author= committer= grep= since= until= after= before=";
const REFS = "contains no-contains merged no-merged points-at sort= format=";
const FILTERS = "l list contains no-contains merged no-merged points-at";

/** The subcommands of `git` that read. */
export const GIT_READERS: Readonly<Record<string, GitReader>> = {
  blame: { flags: "CelMnstw", valued: "L", long: "date porcelain line-porcelain show-email no-textconv", writes },
  branch: {
    flags: "alrv",
    long: `${REFS} all list remotes show-current verbose no-color`,
    lists: FILTERS,
    writes: true,
  },
  "cat-file": { flags: "epst" },
  "check-ignore": { flags: "nqv", long: "no-index non-matching quiet verbose" },
  config: {
    flags: "l",
    long: "get get-all get-regexp list local name-only show-origin show-scope",
    flagsFirst: true,
    writes: true,
  },
  "count-objects": { flags: "Hv", operands: "none" },
  describe: { flags: "", long: "abbrev all always contains exact-match long tags match=" },
  diff: { flags: "#bMpRUuWwz", valued: "GS", long: `${DIFF} cached staged check merge-base exit-code quiet`, writes },
  "diff-tree": { flags: "#MmprsUwz", long: `${DIFF} ${FORMAT} no-commit-id root`, writes },
  "for-each-ref": { flags: "", long: `${REFS} count=` },
  grep: {
    flags: "#acEFGHhIiLlnoPpqvWwz",
    valued: "ABCem",
    long:
      "cached line-number ignore-case invert-match word-regexp fixed-strings extended-regexp perl-regexp count name-only " +
      "files-with-matches files-without-match only-matching full-name heading break show-function function-context " +
      "and or not all-match color no-color quiet context= max-count= max-depth=",
    operands: "pattern-and-paths",
    writes: /^--op|^-[a-zA-Z]*O/,
  },
  log: {
    flags: "#bEiMmpsUuWwz",
    valued: "GLnS",
    long: `${DIFF} ${FORMAT} ${REVISIONS} graph follow pickaxe-regex`,
    writes,
  },
  "ls-files": {
    flags: "cdimostuz",
    long: "cached deleted modified others ignored stage unmerged directory eol full-name error-unmatch exclude-standard",
  },
  "ls-tree": { flags: "dlrtz", long: "abbrev full-name full-tree long name-only" },
  "merge-base": { flags: "a", long: "all fork-point is-ancestor octopus" },
  "name-rev": { flags: "", long: "name-only tags" },
  reflog: { flags: "#", valued: "n", long: `${FORMAT} all`, verbs: ["", "show"], writes: true },
  remote: { flags: "v", long: "verbose", verbs: ["", "get-url"], writes: true },
  "rev-list": { flags: "#", valued: "n", long: `${FORMAT} ${REVISIONS} count parents max-parents`, writes },
  "rev-parse": {
    flags: "q",
    long: "abbrev-ref short quiet verify symbolic-full-name show-toplevel show-prefix git-dir is-inside-work-tree is-shallow-repository",
  },
  shortlog: { flags: "#ens", long: `${REVISIONS} email numbered summary`, writes },
  show: { flags: "#bMmpsUuWwz", long: `${DIFF} ${FORMAT} first-parent quiet`, writes },
  "show-ref": { flags: "dqs", long: "head heads tags verify quiet" },
  stash: {
    flags: "p",
    long: "stat name-only name-status patch date no-ext-diff no-textconv",
    verbs: ["list", "show"],
    writes: true,
  },
  status: { flags: "bsz", joined: "u", long: "short branch long porcelain ignored untracked-files" },
  "symbolic-ref": { flags: "q", long: "quiet short", mostOperands: 1, writes: true },
  tag: { flags: "l", joined: "n", long: `${REFS} list`, lists: FILTERS, writes: true },
  worktree: { flags: "v", long: "porcelain", verbs: ["list"], writes: true },
};

/** The settings that `-c` may give: those that switch a program off, or change only how the output looks. */
export const HARMLESS_SETTING =
  /^(core\.hooksPath=\/dev\/null|core\.fsmonitor=(false)?|core\.pager=cat|(core\.quotePath|color\.\w+)=\w+|log\.showSignature=false|filter\.[^=]+\.((clean|smudge|process)=|required=false))$/i;
