// The program that the guard runs when the host has died without closing its session.
import { rmSync } from "node:fs";
import { Family, type FamilyMark } from "./family.ts";
import { sweep } from "./sweep.ts";

const [privateFolder, mark] = process.argv.slice(2);
if (mark) await sweep(new Family(JSON.parse(mark) as FamilyMark));
if (privateFolder) rmSync(privateFolder, { recursive: true, force: true });
