// Shows one shot large: its takes side by side, each with its verdict, and its keyframes.
import { button, element } from "../../shared/dom.js";
import { drawView } from "../../shared/view_kinds.js";
import { picture, player, startVideo, verdictBadge, words } from "../controls.js";
import { openDialog } from "./forms.js";

export async function openTakes(story, card, makeEdit) {
  const { takes } = await story.ask("takes", { shot: card.number });
  return openDialog(`Shot ${card.number}`, "sb-takes", (finish) => {
    const problem = words("p", "sb-message sb-error");
    problem.role = "alert";
    const choose = (take, accept = false) =>
      makeEdit({ kind: "choose", shot: card.number, take, accept }).then(finish, (error) => {
        problem.textContent = error.message;
      });

    const row = element("div", "sb-side-by-side", ...takes.map((take) => drawTake(take, card, story, choose)));
    const playAll = () => {
      for (const video of row.querySelectorAll("video")) {
        video.rewind();
        video.muted = takes.length > 1;
        startVideo(video);
      }
    };
    const buttons = [
      takes.length > 0 && button(takes.length > 1 ? "Play together" : "Play", playAll),
      takes.some((take) => take.chosen) && button("Let the best take be used", () => choose(null)),
    ];
    const heading = element("header", "", words("p", "", card.text), ...buttons);
    const keyframes = [drawKeyframe(card.first, "First frame", story), drawKeyframe(card.end, "End frame", story)];
    return element("div", "", heading, problem, row, element("div", "sb-side-by-side sb-keyframes", ...keyframes));
  });
}

function drawTake(take, card, story, choose) {
  const video = player(take.clips.map((clip) => story.url(clip, "clip")));
  video.preload = "metadata";
  if (take.poster) video.poster = story.url(take.poster, "frame");
  const origin = element("small", "", take.seed === null ? "your own clip" : `seed ${take.seed}`);
  const standing = (take.accepted && "Accepted") || (take.chosen && "Chosen") || (take.in_film && "In the film");
  const heading = element("h3", "", `Take ${take.number}`, origin, verdictBadge(take));
  if (standing) heading.append(element("span", "sb-badge sb-kept", standing));

  const isKept = take.chosen && !take.accepted;
  const keep = button(`Choose take ${take.number}`, isKept ? null : () => choose(take.number));
  keep.className = "sb-primary";
  const accept = !take.draft && button("Accept as filmed", take.accepted ? null : () => choose(take.number, true));
  if (accept) accept.title = "Keep it, and plan the later shots from what it really shows";
  const otherWords = take.prompt && take.prompt !== card.text && words("p", "sb-hint", `Filmed as: ${take.prompt}`);
  const verdict = drawView(take.verdict, story.node);
  const buttons = element("footer", "", keep, accept);
  const drawn = element("section", "sb-take", heading, video, buttons, otherWords, verdict);
  drawn.ariaLabel = `Take ${take.number}`;
  drawn.classList.toggle("sb-chosen", take.chosen);
  return drawn;
}

function drawKeyframe(media, caption, story) {
  return (
    media && element("figure", "", picture(story.url(media, "frame"), caption), element("figcaption", "", caption))
  );
}
