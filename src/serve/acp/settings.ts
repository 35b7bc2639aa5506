import type { ModelInfo, PermissionMode, Session, SessionOptions } from "../../index.ts";
import type { JsonObject } from "../../support/json.ts";
import { invalidOptions } from "../../support/problems.ts";
import { type Mode, modesUpTo } from "./bounds.ts";

/** Stands for the model of an agent that has not named it yet. */
const UNNAMED = "default";

/** The mode and the model that a client has chosen, among those that the operator leaves open. */
export class Settings {
  mode: PermissionMode;
  /** The model that the agent started with. */
  usualModel: string | undefined;
  readonly #operator: SessionOptions;
  readonly #modes: Mode[];
  #models: ModelInfo[] = [];
  #model: string | undefined;

  constructor(operator: SessionOptions) {
    this.#operator = operator;
    this.mode = operator.permissions?.mode ?? "ask";
    this.#modes = modesUpTo(this.mode);
  }

  /** Gives a process that has just started the client's choices. */
  async restore(session: Session, canSetModel: boolean): Promise<void> {
    if (this.mode !== this.#modes.at(-1)?.id) await session.setMode(this.mode);
    if (this.#model !== undefined) return session.setModel(this.#model);
    const isOpen = canSetModel && this.#operator.model === undefined && session.agent === this.#operator.agent;
    // Without the list the session still works, on the agent's usual model.
    this.#models = isOpen ? await session.listModels().catch(() => []) : [];
  }

  /** Another agent has other models, and its own is the operator's choice. */
  dropModels(): void {
    this.#models = [];
    this.#model = undefined;
  }

  async set(session: Session, setting: string, value: string): Promise<void> {
    const offered = this.configOptions.find(({ id }) => id === setting);
    const values = offered?.options.map((option) => option.value) ?? [];
    if (offered === undefined) throw invalidOptions(`This server offers no choice of "${setting}".`);
    if (!values.includes(value))
      throw invalidOptions(`This server does not offer the ${setting} "${value}". It offers: ${values.join(", ")}.`);
    if (value === offered.currentValue) return;
    if (setting === "mode") {
      await session.setMode(value as PermissionMode);
      this.mode = value as PermissionMode;
    } else {
      await session.setModel(value);
      this.#model = value;
    }
  }

  get configOptions(): (JsonObject & { options: { value: string }[] })[] {
    const select = (id: string, name: string, currentValue: string, options: { value: string; name: string }[]) => {
      return { id, name, category: id, type: "select", currentValue, options };
    };
    const modes = this.#modes.map(({ id, ...about }) => ({ value: id, ...about }));
    const models = this.#models.map(({ id, displayName = id }) => ({ value: id, name: displayName }));
    const model = this.#model ?? this.usualModel ?? UNNAMED;
    if (!models.some(({ value }) => value === model)) models.unshift({ value: model, name: model });
    const ofModel = this.#models.length > 0 ? [select("model", "Model", model, models)] : [];
    return [select("mode", "Mode", this.mode, modes), ...ofModel];
  }

  /** Older clients know only `modes`. */
  get state(): JsonObject {
    return { modes: { currentModeId: this.mode, availableModes: this.#modes }, configOptions: this.configOptions };
  }
}
