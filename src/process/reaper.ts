// The program that the guard evaluates when the host has died without closing its session.
import { Family, type FamilyMark } from "./family.ts";
import { removeFolder } from "./remove-folder.ts";
import { sweep } from "./sweep.ts";

const [privateFolder, mark] = process.argv.slice(1);
if (mark) await sweep(new Family(JSON.parse(mark) as FamilyMark));
if (privateFolder) await removeFolder(privateFolder);
