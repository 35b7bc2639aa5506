// Draws AG-UI events. All that comes from the agent is set as text, never as HTML.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(label, className, onclick) {
  return Object.assign(element("button", className, label), { type: "button", onclick });
}

/** A unified diff, with a heading for each file. */
function diffView(diff) {
  const box = element("div", "diff");
  // git names each file in a line of its own. The preview of an edit has only the --- and +++ lines.
  const heading = /^diff --git /m.test(diff) ? /^diff --git .* "?b\/(.*?)"?$/ : /^\+\+\+ (.*)/;
  let left = 0;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    const kind = { "+": "added", "-": "removed", " ": "same" }[line[0]];
    if (left > 0 && kind) {
      left -= kind === "same" ? 2 : 1;
      box.append(element("div", kind, line));
    } else if (hunk) {
      left = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
      box.append(element("div", "hunk", line));
    } else if (heading.test(line)) box.append(element("div", "file", heading.exec(line)[1]));
    else if (/^(Binary|GIT binary|new file|deleted file|new mode|rename|\[)/.test(line))
      box.append(element("div", "hunk", line));
  }
  return box;
}

export class View {
  #log;
  #answer;
  /** Messages and tool calls, by their ids. */
  #parts = new Map();

  /** `answer` gets an entry for `resume`. */
  constructor(log, answer) {
    this.#log = log;
    this.#answer = answer;
  }

  /** A run begins, so the earlier one's questions are over. */
  begin({ messages }) {
    for (const card of this.#log.querySelectorAll(".ask")) card.remove();
    for (const { content } of messages) this.#add(element("div", "user", content));
  }

  show(event) {
    const { messageId, toolCallId } = event;
    const call = this.#parts.get(toolCallId);
    switch (event.type) {
      case "TEXT_MESSAGE_START":
        return this.#add(element("div", event.subagentRunId ? "aside" : "assistant"), messageId);
      case "REASONING_MESSAGE_START":
        return this.#add(element("div", "aside"), messageId);
      case "TEXT_MESSAGE_CONTENT":
      case "REASONING_MESSAGE_CONTENT":
        return this.#parts.get(messageId)?.append(event.delta);
      case "TOOL_CALL_START": {
        const title = [element("b", "", event.toolCallName), element("code", ""), element("span", "state", "running")];
        return this.#add(element("details", "call", element("summary", "", ...title), element("pre", "")), toolCallId);
      }
      case "TOOL_CALL_ARGS": {
        const { command, paths, url, query } = JSON.parse(event.delta);
        const names = paths?.map((path) => path.split("/").at(-1)).join(", ");
        return call.querySelector("code").append(command ?? names ?? url ?? query ?? "");
      }
      case "TOOL_CALL_RESULT":
        call?.querySelector("pre").replaceChildren(event.content);
        return call?.dataset.state === "denied" || this.#mark(call, event.metadata.isError ? "failed" : "done");
      case "CUSTOM":
        return this.#showCustom(event.name, event.value);
      case "RUN_FINISHED":
        if (event.outcome.type === "cancelled") this.#add(element("div", "note", "Stopped."));
        return event.outcome.interrupts?.forEach((interrupt) => void this.#ask(interrupt));
      case "RUN_ERROR": {
        const isOver = event.code === "interrupt_closed";
        return this.#add(
          element("div", "error", isOver ? "That request has expired. Send a message to go on." : event.message),
        );
      }
    }
  }

  #showCustom(name, value) {
    const call = this.#parts.get(value.toolCallId);
    if (name === "reins.discarded") for (const id of value.messageIds) this.#parts.get(id)?.remove();
    if (name === "reins.tool_output") call?.querySelector("pre").append(value.text);
    if (name === "reins.permission") this.#mark(call, value.decision === "deny" ? "denied" : "running");
    if (name === "reins.warning" || name === "reins.retry") this.#add(element("div", "note", value.message));
    if (name === "reins.diff")
      this.#add(element("section", "card changes", element("h2", "", "Changes in this turn"), diffView(value.diff)));
  }

  #ask({ id, reason, message, toolCallId, metadata }) {
    const resolve = (payload) => this.#answer({ interruptId: id, status: "resolved", payload });
    const card = element("section", "card ask");
    this.#mark(this.#parts.get(toolCallId), "waiting");
    if (reason === "tool_call") {
      // The title may be shortened, so the whole call is shown below it.
      const { diff, input } = metadata;
      const whole = diff ? diffView(diff) : element("pre", "", input.command ?? JSON.stringify(input, null, 2));
      const deny = button("Deny", "", () => resolve({ approved: false }));
      const allow = button("Allow", "primary", () => resolve({ approved: true }));
      card.append(element("h2", "", message), whole, element("footer", "", deny, allow));
    } else {
      const fields = metadata.questions.map(({ question, options, multiple }, index) => {
        const box = { type: multiple ? "checkbox" : "radio", name: `${id}-${index}` };
        const boxes = options.map(({ label }) => Object.assign(element("input", ""), box, { value: label }));
        const own = Object.assign(element("input", "own"), { ariaLabel: question, placeholder: "Or your own answer" });
        const labels = boxes.map((one) => element("label", "", one, one.value));
        card.append(element("h2", "", question), element("div", "choices", ...labels, own));
        return () => own.value.trim() || boxes.filter(({ checked }) => checked).map(({ value }) => value);
      });
      const skip = button("Skip", "", () => this.#answer({ interruptId: id, status: "cancelled" }));
      const reply = button("Answer", "primary", () => resolve({ answers: fields.map((read) => read()) }));
      card.append(element("footer", "", skip, reply));
    }
    this.#add(card);
  }

  #mark(call, state) {
    if (call === undefined) return;
    call.dataset.state = state;
    call.querySelector(".state").textContent = state;
  }

  #add(part, id) {
    if (id !== undefined) this.#parts.set(id, part);
    this.#log.append(part);
  }
}
