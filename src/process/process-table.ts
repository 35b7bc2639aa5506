import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** In the table's own unit. With `pid` it names one process for good, though ids are reused. */
  startedAt: number;
}

/** The machine's live processes. Zombies are left out: they run nothing, and only their parent can remove them. */
export interface ProcessTable {
  list(): ProcessInfo[];
  get(pid: number): ProcessInfo | undefined;
  isOurUsers(pid: number): boolean;
  /** The names of the variables by which agents are marked. Nothing else of the environment is kept. */
  marksOf(pid: number): string[];
  /** The ids of this user's processes that have a mark. */
  withMark(mark: string): number[];
}

export const MARK_PREFIX = "REINS_AGENT_";

/** The names are rebuilt, since a slice of a string would keep all of it in memory. */
function marksIn(environment: string, separator: string): string[] {
  const pattern = new RegExp(`(?<=^|${separator})${MARK_PREFIX}\\w+(?==)`, "g");
  return (environment.match(pattern) ?? []).map((name) => [...name].join(""));
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return ""; // It has exited, or is not ours to read.
  }
}

const procTable: ProcessTable = {
  list: () => readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && procTable.get(Number(name))) || []),
  get(pid) {
    const stat = readProc(pid, "stat");
    // The command's name comes first and may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (stat === "" || fields[0] === "Z" || fields[0] === "X") return undefined;
    const [parent, group, session] = [Number(fields[1]), Number(fields[2]), Number(fields[3])];
    return { pid, parent, group, session, startedAt: Number(fields[19]) };
  },
  isOurUsers: (pid) => Number(/^Uid:\s+(\d+)/m.exec(readProc(pid, "status"))?.[1]) === process.getuid?.(),
  marksOf: (pid) => marksIn(readProc(pid, "environ"), "\0"),
  withMark: (mark) =>
    procTable
      .list()
      .flatMap(({ pid }) => (procTable.isOurUsers(pid) && procTable.marksOf(pid).includes(mark) ? pid : [])),
};

/** The table on systems without `/proc`. Their `ps` shows no usable session id, so the process group stands in. */
export function psTable(ps: (args: string[]) => string): ProcessTable {
  const read = (selection: string[]): ProcessInfo[] =>
    ps([...selection, "-o", "pid=,ppid=,pgid=,stat=,lstart="])
      .split("\n")
      .flatMap((line) => {
        const [, pid, parent, group, state, started] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(.*\S)/.exec(line) ?? [];
        if (state === undefined || state.startsWith("Z")) return [];
        const ids = { pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(group) };
        return { ...ids, startedAt: Date.parse(`${started} UTC`) };
      });
  return {
    list: () => read(["-ax"]),
    get: (pid) => read(["-p", String(pid)])[0],
    isOurUsers: (pid) => Number.parseInt(ps(["-p", String(pid), "-o", "ruid="]), 10) === process.getuid?.(),
    marksOf: (pid) => marksIn(ps(["-wwE", "-p", String(pid), "-o", "command="]), " "),
    withMark: (mark) =>
      ps(["-wwE", "-A", "-o", "pid=,ruid=,command="])
        .split("\n")
        .flatMap((line) => {
          const [pid = 0, user] = line.trim().split(/\s+/, 2).map(Number);
          return user === process.getuid?.() && marksIn(line, " ").includes(mark) ? pid : [];
        }),
  };
}

function runPs(args: string[]): string {
  try {
    const env = { LC_ALL: "C", TZ: "UTC" };
    return execFileSync("/bin/ps", args, {
      encoding: "latin1",
      env,
      maxBuffer: Infinity,
      stdio: ["ignore", "pipe", "ignore"],
    });
  } catch {
    return ""; // ps exits 1 when the process is gone.
  }
}

export const systemTable: ProcessTable = process.platform === "linux" ? procTable : psTable(runPs);

function remembering<Value>(read: (pid: number) => Value): (pid: number) => Value {
  const known = new Map<number, Value>();
  return (pid) => (known.has(pid) ? known : known.set(pid, read(pid))).get(pid) as Value;
}

let nextLook: Promise<ProcessTable> | undefined;

/** A look at the processes that is taken after the call. Sessions that close together share it, and so read each process once. */
export function lookAtProcesses(): Promise<ProcessTable> {
  nextLook ??= setImmediate().then(() => {
    nextLook = undefined;
    const all = systemTable.list();
    const { isOurUsers, marksOf } = systemTable;
    return { ...systemTable, list: () => all, isOurUsers: remembering(isOurUsers), marksOf: remembering(marksOf) };
  });
  return nextLook;
}
