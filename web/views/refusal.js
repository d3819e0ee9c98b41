// Shows why a node stopped a run. A problem in a typed text comes with its line, and a click selects that line.
import { button, element } from "../shared/dom.js";
import { findNodeByExecutionId, findWidget, nodeElement } from "../shared/graph.js";
import { registerView } from "../shared/view_kinds.js";

// ComfyUI passes on only an error's message. As a compiler's does, it starts with its place: "Directions, line 3".
const PLACE = /^(?<origin>[^,:]+), line (?<line>\d+)\b/;
const INPUTS_BY_ORIGIN = new Map([
  ["Corrections", ["WorldStateCorrectState", "corrections"]],
  ["Checklist", ["WorldStateJudge", "questions"]],
  ["The script", ["WorldStateStory", "script"]],
  ["Directions", ["WorldStateStory", "directions"]],
  ["Type World", ["WorldStateTypeWorld", "text"]],
  ["Edit Scene", ["WorldStateEditScene", "changes"]],
]);
// A story applies a shot's corrections together, so this message counts only them. It is found by what it quotes.
const SHOT_CORRECTION = /^Shot \d+'s corrections, in the story's directions, line \d+ \('(?<quoted>.+?)'\): /;
const LINE_BREAK = /[\n\v\f\u0085\u2028\u2029]/;

// Returns the view of the error that stopped a node of a prompt. Each line of the message is one problem.
export function refusalView(message, nodeId, prompt) {
  const lines = message.split("\n").filter((line) => line.trim());
  const problems = lines.map((line) => ({ message: line, place: findPlace(line, nodeId, prompt) }));
  return { kind: "refusal", problems };
}

// Returns the input and the line that a message is about, or null. A world's fault may stop a later node.
function findPlace(message, nodeId, prompt) {
  const quoted = SHOT_CORRECTION.exec(message)?.groups.quoted;
  const named = quoted ? { origin: "Directions" } : PLACE.exec(message)?.groups;
  if (!INPUTS_BY_ORIGIN.has(named?.origin)) return null;
  const [type, input] = INPUTS_BY_ORIGIN.get(named.origin);
  const idsOfType = Object.keys(prompt).filter((id) => prompt[id].class_type === type);
  const candidates = idsOfType.includes(nodeId) ? [nodeId] : idsOfType;
  const typed = candidates.length === 1 ? prompt[candidates[0]].inputs[input] : null;
  if (typeof typed !== "string") return null;

  const lines = typed.split(LINE_BREAK);
  const line = quoted ? lines.findIndex((text) => text.includes(quoted)) + 1 : Number(named.line);
  if (line === 0) return null;
  return { nodeId: candidates[0], input, line, text: lines[line - 1] ?? "" };
}

function selectLine({ nodeId, input, line }) {
  const textBox = findTextBox(findNodeByExecutionId(nodeId), input);
  if (!textBox) return;
  const lines = textBox.value.split(LINE_BREAK);
  const start = lines.slice(0, line - 1).reduce((length, earlier) => length + earlier.length + 1, 0);
  // A text box scrolls to its caret when it gets the focus, but not to a selection.
  textBox.setSelectionRange(start, start);
  textBox.focus();
  textBox.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
}

// Nodes 2.0 draws text boxes of its own, in place of the widgets' elements.
function findTextBox(node, input) {
  const widget = findWidget(node, input);
  if (!widget) return null;
  const drawn = [...(nodeElement(node)?.querySelectorAll("textarea") ?? [])];
  return drawn.find((textBox) => textBox.value === widget.value) ?? widget.element;
}

function drawProblem({ message, place }) {
  if (!place) return element("p", "", message);
  const excerpt = button(element("b", "", `Line ${place.line}`), () => selectLine(place));
  excerpt.append(element("code", "", place.text));
  excerpt.className = "excerpt";
  excerpt.title = `Select this line in '${place.input}'`;
  return element("div", "", excerpt, element("p", "", message));
}

registerView("refusal", ({ problems }) => {
  const refusal = element("div", "refusal", ...problems.map(drawProblem));
  refusal.role = "alert";
  return refusal;
});
