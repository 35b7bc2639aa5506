import type { AgentEvent, Transcript, TranscriptTurn } from "../../index.ts";
import type { Outputs } from "./output.ts";
import { transcriptView } from "./transcript-view.ts";
import { notice } from "./wording.ts";

/** Prints stored events for a person, with the user's words. */
export function conversationView(outputs: Outputs, cwd: string): (event: AgentEvent) => void {
  const { out } = outputs;
  const view = transcriptView(outputs, cwd);
  return (event) => {
    const news = notice(event, out);
    if (news !== undefined) return out.line(news);
    if (event.type !== "user_message") return view.onEvent(event);
    for (const line of event.text.trimEnd().split(/\r?\n/))
      out.line(`${out.paint(">", "cyan")} ${out.paint(line, "bold")}`);
  };
}

/** Prints a stored conversation for a person. The turns have the numbers that `--fork-at` takes. */
export async function showConversation(transcript: Transcript, outputs: Outputs): Promise<void> {
  const { out } = outputs;
  const { agent, sessionId, cwd, turns, earlier = [] } = transcript;

  async function showTurn(heading: string, { prompt, events }: TranscriptTurn): Promise<void> {
    out.line();
    out.line(out.paint(`── ${heading} ──`, "dim"));
    const show = conversationView(outputs, cwd);
    const [first] = events;
    if (prompt !== "" && !(first?.type === "user_message" && first.text === prompt))
      show({ type: "user_message", text: prompt });
    for (const event of events) {
      show(event);
      await out.drained();
    }
  }

  out.line(out.paint(`${agent} session ${sessionId} in ${cwd}`, "dim"));
  for (const turn of earlier) await showTurn("Handed over", turn);
  for (const [index, turn] of turns.entries()) await showTurn(`Turn ${index + 1}`, turn);
}
