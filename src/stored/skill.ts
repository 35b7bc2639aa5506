import { writeFileSync } from "node:fs";
import { join } from "node:path";
import skill from "#embedded/skill";
import { editFile } from "../files/edit-file.ts";

/** Puts the skill in a folder of skills, and returns its path. A different text that was there is kept beside it. */
export async function writeSkill(skillsFolder: string, warn: (message: string) => void): Promise<string> {
  const path = join(skillsFolder, "reins", "SKILL.md");
  await editFile(path, (before) => {
    if (before === "" || before === skill) return skill;
    writeFileSync(`${path}.old`, before);
    warn(`The skill that was there is now ${path}.old.`);
    return skill;
  });
  return path;
}
