// Draws one shot's card, from what story/cards/card.py writes.
import { element } from "../../shared/dom.js";
import { control, counted, inSeconds, picture, player, startVideo, verdictBadge, words } from "../controls.js";

const STAGES = { written: "Not run yet", painting: "Painting", painted: "Not filmed", filming: "Filming" };

// `moves` says whether the card can be moved {earlier, later}.
export function drawCard(card, moves, story, actions) {
  const drawn = element(
    "article",
    "sb-card",
    drawHeader(card, moves, actions),
    drawMedia(card, story, actions),
    element("div", "sb-words", ...drawWords(card, actions), drawDirections(card, actions)),
    drawButtons(card, actions),
  );
  drawn.dataset.number = card.number;
  drawn.ariaLabel = `Shot ${card.number}`;
  drawn.classList.toggle("sb-has-failed", card.flags.length > 0);
  return drawn;
}

function drawHeader(card, moves, actions) {
  const length = card.seconds ? inSeconds(card.seconds) : "Set length";
  const mover = (name, symbol, step) =>
    control(name, symbol, moves[name] ? () => actions.move(card, card.number + step) : null, {
      className: "sb-quiet sb-mover",
      label: `Move ${name}`,
    });
  const header = element(
    "header",
    "",
    element("b", "sb-number", card.number),
    ...card.tags.map((tag) => element("span", "sb-tag", tag)),
    control("length", length, () => actions.setLength(card), { className: "sb-quiet", title: "Change the length" }),
    element("span", "sb-status", ...drawStatus(card)),
    mover("earlier", "\u2039", -1),
    mover("later", "\u203a", 1),
  );
  header.draggable = moves.earlier || moves.later;
  return header;
}

function drawStatus(card) {
  const changed = card.waits && element("span", "sb-badge sb-waits", "Changed");
  if (changed) changed.title = "Its pictures and its verdict are from before your change. Run the workflow.";
  if (card.take && card.stage === "filmed") return [changed, verdictBadge(card.take)];
  if (card.flags.length > 0) return [changed, verdictBadge({ status: "fail" })];
  return [changed || element("span", "sb-badge", STAGES[card.stage])];
}

function drawMedia(card, story, actions) {
  const keyframe = (name, caption) => {
    const media = card[name];
    const blank = card.stage !== "written" ? "None" : "Run, or drop a picture";
    const shown = media ? picture(story.url(media, "thumbnail"), "") : element("span", "sb-blank", blank);
    const enlarge = () => (media ? actions.compare(card) : actions.showMore(card));
    return drawFrame(name, shown, media?.file ? `${caption} \u00b7 yours` : caption, `${caption} frame`, enlarge);
  };
  const clip = card.clips.length > 0 && drawClip(card, story);
  return element(
    "div",
    clip ? "sb-media sb-has-clip" : "sb-media",
    clip,
    keyframe("first", "First"),
    keyframe("end", "End"),
  );
}

// A video is made only when it is asked for, so that a long storyboard opens quickly.
function drawClip(card, story) {
  const still = card.clips[0].hash && (card.end ?? card.first);
  const poster = element("span", "sb-poster", still && picture(story.url(still, "thumbnail"), ""));
  const caption = card.clips[0].file || card.take?.seed === null ? "Your clip" : `Take ${card.take?.number ?? 1}`;
  const frame = drawFrame("clip", poster, caption, "Play the clip", () => {
    const video = player(card.clips.map((clip) => story.url(clip, "clip")));
    video.className = "sb-frame";
    video.dataset.name = "clip";
    frame.replaceWith(video);
    video.focus();
    startVideo(video);
  });
  return frame;
}

function drawFrame(name, shown, caption, label, onClick) {
  const frame = control(name, shown, onClick, { className: "sb-frame", label });
  frame.append(element("small", "", caption));
  return frame;
}

function drawWords(card, actions) {
  const text = control("text", card.text, () => actions.rewrite(card), { className: "sb-text", title: "Edit (E)" });
  text.dir = "auto";
  const rows = [["Place", card.setting], ...card.details].filter(([, value]) => value);
  const facts = rows.flatMap(([label, value]) => [element("dt", "", label), words("dd", "", value)]);
  facts.push(...drawThings("In view", card.in_view, "sb-visible", card, actions));
  facts.push(...drawThings("Hidden", card.hidden, "sb-hidden", card, actions));
  const flags = card.flags.map((flag) => Object.assign(words("p", "sb-flag", flag), { title: flag }));
  return [text, element("dl", "", ...facts), ...flags];
}

function drawThings(label, listed, className, card, actions) {
  if (!listed?.things.length) return [];
  const chips = listed.things.map((thing) => {
    const content = words("span", "", element("b", "", thing.name), thing.place && ` ${thing.place}`);
    const title = [thing.look, "Click to correct"].filter(Boolean).join(". ");
    const correct = () => actions.correct(card.number, thing);
    return control(`thing ${thing.id}`, content, correct, { className: `sb-chip ${className}`, title });
  });
  const more = listed.more > 0 && element("small", "", `and ${listed.more} more`);
  return [element("dt", "", label), element("dd", "sb-chips", ...chips, more)];
}

function drawDirections(card, actions) {
  const chips = card.directions.map((instruction) => {
    const withdraw = () => actions.tryEdit({ kind: "withdraw", shot: card.number, instruction });
    const options = { className: "sb-chip sb-direction", label: `Withdraw: ${instruction}` };
    return control(instruction, words("span", "", instruction), withdraw, options);
  });
  return chips.length > 0 && element("div", "sb-chips", ...chips);
}

function drawButtons(card, actions) {
  const canApprove = card.has_keyframes || card.approved;
  const approve = control(
    "approve",
    card.approved ? "\u2713 Approved" : "Approve",
    canApprove ? () => actions.toggleApproval(card) : null,
    { title: "Keep these keyframes, whatever else changes (A)" },
  );
  approve.ariaPressed = String(card.approved);
  const isFilmed = card.take_count > 0;
  const retake = control("retake", "Another take", isFilmed ? () => actions.retake(card) : null, {
    title: "Film one more between the same keyframes, in the next run (T)",
  });
  if (isFilmed && card.takes_to_film > 0) retake.append(element("b", "sb-count", `+${card.takes_to_film}`));
  const takes =
    isFilmed &&
    control("takes", counted(card.take_count, "take"), () => actions.compare(card), {
      title: "Compare the takes and choose one (C)",
    });
  const more = control("more", "More\u2026", () => actions.showMore(card), { title: "Insert, remove, use a file (M)" });
  return element("footer", "", approve, retake, takes, more);
}
