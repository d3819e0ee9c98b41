// Draws a verdict: each question, with the answer that it got or the reason that it got none.
import { element } from "../shared/dom.js";
import { registerView } from "../shared/view_kinds.js";

const STATUS_SYMBOLS = { pass: "\u2713", fail: "\u2717", unscored: "?" };

function drawAnswer({ status, question, answer, detail }) {
  const symbol = element("b", "", STATUS_SYMBOLS[status]);
  symbol.title = status;
  const wording = element("span", "", question, " ", element("strong", "", answer), element("small", "", detail));
  return element("div", `answer ${status}`, symbol, wording);
}

registerView("verdict", ({ title, notes, answers }) => {
  const remarks = notes.map((note) => element("p", "", note));
  return element("div", "verdict", element("h4", "", title), ...remarks, ...answers.map(drawAnswer));
});
