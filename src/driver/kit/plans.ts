import type { PlanItem } from "../../core/types.ts";
import { lookUp, objects, str } from "../../support/json.ts";

const STATUSES: Readonly<Record<string, PlanItem["status"]>> = {
  in_progress: "in_progress",
  inProgress: "in_progress",
  completed: "completed",
  done: "completed",
};

/** An agent's to-do list, whose entries keep their words under `key`. What was given up is no longer part of the plan. */
export function planItems(list: unknown, key: string): PlanItem[] {
  return objects(list)
    .filter(({ status }) => status !== "cancelled" && status !== "deleted")
    .map((entry) => ({ text: str(entry[key]) ?? "", status: lookUp(STATUSES, entry.status) ?? "pending" }));
}
