import type { Reader } from "./arguments.ts";

const GREP_LONG =
  "line-number ignore-case invert-match word-regexp line-regexp fixed-strings count files-with-matches files-without-match " +
  "only-matching with-filename no-filename no-messages null quiet text color max-count= context= before-context= after-context= regexp=";

const GREP: Reader = {
  flags: "#abcEFGHhIiLlnoPqrsvwxZz",
  valued: "ABCem",
  long: `${GREP_LONG} recursive extended-regexp perl-regexp binary-files= include= exclude= exclude-dir=`,
  operands: "pattern-and-paths",
};
const TEXT: Reader = { flags: "", operands: "text", blind: true };
const GRAMMAR: Reader = { ...TEXT, writes: true };
const BARE: Reader = { flags: "", operands: "none", blind: true };
const DIGEST: Reader = { flags: "b", blind: true };
const ENDS: Reader = { flags: "#qv", valued: "cn", long: "lines= bytes= quiet" };

/** Those whose arguments are a small language of their own are checked further in `scripts.ts`. */
export const READERS: Readonly<Record<string, Reader>> = {
  "[": GRAMMAR,
  basename: TEXT,
  cat: { flags: "AbEensTtv", long: "number show-all" },
  cd: { flags: "", mostOperands: 1, searches: "names", blind: true },
  cmp: { flags: "bls" },
  column: { flags: "tx", valued: "cs" },
  comm: { flags: "123" },
  command: { flags: "vV", flagsFirst: true, operands: "words", blind: true, writes: true },
  cut: { flags: "s", valued: "bcdf", long: "complement delimiter= fields=" },
  date: {
    flags: "Ru",
    joined: "I",
    long: "utc iso-8601",
    operands: "words",
    blind: true,
    writes: /^-[uR]*s|^--s|^\d+(\.\d+)?$/,
  },
  diff: {
    flags: "abBciNpqrsuwy",
    valued: "UW",
    long: "brief color unified side-by-side suppress-common-lines ignore-all-space strip-trailing-cr",
  },
  dirname: TEXT,
  du: { flags: "abchkmsx", valued: "d", long: "apparent-size max-depth= exclude=", searches: "names", blind: true },
  echo: TEXT,
  egrep: GREP,
  false: BARE,
  fgrep: GREP,
  file: { flags: "bhiL", long: "brief mime mime-type mime-encoding", blind: true, writes: /^-[a-zA-Z]*C|^--co/ },
  find: { flags: "", searches: "names", blind: true, writes: /^-(delete|exec|ok|fprint|fls)/ },
  fold: { flags: "bs", valued: "w" },
  grep: GREP,
  head: ENDS,
  jq: {
    flags: "aCcejMnRrSs",
    long: "raw-output compact-output sort-keys exit-status slurp raw-input null-input tab indent=",
    operands: "pattern-and-paths",
  },
  ls: {
    flags: "1AaCcdFGghiklmnopRrSstUuvXx",
    long: "all almost-all color classify human-readable full-time group-directories-first sort= time-style=",
    searches: "names",
    blind: true,
  },
  md5sum: DIGEST,
  nl: { flags: "", valued: "bnsvw" },
  od: { flags: "abcdovx", valued: "AjNt" },
  paste: { flags: "s", valued: "d" },
  printf: GRAMMAR,
  pwd: { ...BARE, flags: "LP" },
  readlink: { flags: "efmn", blind: true },
  realpath: { flags: "ems", blind: true },
  rev: { flags: "" },
  rg: {
    flags: "0abcFHIilNnoPpqSsUuvwx",
    valued: "ABCdeMgmrTt",
    long:
      `${GREP_LONG} files hidden no-ignore no-heading heading smart-case case-sensitive multiline multiline-dotall pcre2 json ` +
      "column count-matches no-line-number stats trim vimgrep glob= iglob= type= type-not= max-depth= max-columns= max-filesize= replace= sort=",
    operands: "pattern-and-paths",
    searches: "contents",
    writes: /^--(pre|hostname-bin)(=|$)/,
  },
  sed: { flags: "Enr", valued: "e", long: "quiet regexp-extended", operands: "pattern-and-paths", writes: true },
  seq: TEXT,
  set: GRAMMAR,
  sha1sum: DIGEST,
  sha256sum: DIGEST,
  sort: {
    flags: "bdfghMnrsuVz",
    valued: "kt",
    long: "numeric-sort reverse unique version-sort",
    writes: /^-[a-zA-Z]*[oT]|^--(o|co|te)/,
  },
  stat: { flags: "Lt", valued: "c", long: "format= printf=", blind: true },
  tail: ENDS,
  test: GRAMMAR,
  tr: TEXT,
  tree: {
    flags: "aCdFfhinps",
    valued: "ILP",
    long: "dirsfirst gitignore noreport prune",
    searches: "names",
    blind: true,
    writes: /^-[a-zA-Z]*[oR]|^-\w*[ILP][a-zA-Z]/,
  },
  true: BARE,
  type: { flags: "apt", operands: "words", blind: true },
  uname: { ...BARE, flags: "amrs" },
  // A second operand would be an output file.
  uniq: { flags: "cdiu", flagsFirst: true, mostOperands: 1, writes: true },
  wc: { flags: "cLlmw", long: "lines words bytes", blind: true },
  which: { flags: "a", operands: "words", blind: true },
  whoami: BARE,
};
