// Small pieces that several parts of the storyboard panel use.
import { button, element } from "../shared/dom.js";

const VERDICTS = { pass: "\u2713 Passed", fail: "\u2717 Failed", unscored: "Unscored" };

// Returns a button that can be found again by `name` after a redraw, so that it keeps the keyboard's focus.
export function control(name, content, onClick, { className = "", title = "", label = "" } = {}) {
  const created = button(content, onClick);
  created.dataset.name = name;
  created.className = className;
  if (title || label) created.title = title || label;
  if (label) created.ariaLabel = label;
  return created;
}

// Returns an element for words of the user's, which may run from right to left.
export function words(tag, className, ...children) {
  const created = element(tag, className, ...children);
  created.dir = "auto";
  return created;
}

export function verdictBadge({ status, draft }) {
  const isStandIn = draft && status === "unscored";
  const badge = element("span", `sb-badge sb-${status}`, isStandIn ? "Draft" : VERDICTS[status]);
  if (isStandIn) badge.title = "A draft only repeats the plan, so it is not judged.";
  return badge;
}

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function inSeconds(seconds) {
  return `${Number(seconds.toFixed(2))} s`;
}

// Returns a picture that is fetched only once it is scrolled to.
export function picture(url, description) {
  const image = element("img", "");
  Object.assign(image, { loading: "lazy", decoding: "async", draggable: false, alt: description, src: url });
  return image;
}

// Returns a video that plays clips one after another, as a shot of several steps needs.
export function player(urls) {
  const video = element("video", "");
  let position = 0;
  const load = (index) => {
    position = index;
    video.src = urls[index];
  };
  video.controls = true;
  video.onended = () => {
    if (urls.length === 1) return;
    load((position + 1) % urls.length);
    if (position > 0) startVideo(video);
  };
  video.rewind = () => load(0);
  load(0);
  return video;
}

// A browser may refuse to start a video. Its controls are then there to press.
export function startVideo(video) {
  video.play().catch(() => {});
}

// Makes the buttons in a container one stop for Tab. The arrow keys move along a row, and from row to row.
// Call the function that it returns whenever the buttons have been replaced.
export function moveByArrows(container, rowSelector) {
  container.addEventListener("focusin", ({ target }) => {
    for (const stop of container.querySelectorAll("button[tabindex='0']")) stop.tabIndex = -1;
    if (target.matches("button")) target.tabIndex = 0;
  });
  container.addEventListener("keydown", (event) => {
    const rows = [...container.querySelectorAll(rowSelector)].map((row) => [...row.querySelectorAll("button")]);
    const row = rows.findIndex((buttons) => buttons.includes(event.target));
    if (row < 0 || !event.key.startsWith("Arrow")) return;
    const column = rows[row].indexOf(event.target);
    const left = event.target.getBoundingClientRect().left;
    const level = (buttons) => buttons?.find((other) => other.getBoundingClientRect().right > left) ?? buttons?.at(-1);
    const next = {
      ArrowLeft: () => rows[row][column - 1],
      ArrowRight: () => rows[row][column + 1],
      ArrowUp: () => level(rows[row - 1]),
      ArrowDown: () => level(rows[row + 1]),
    };
    event.preventDefault();
    next[event.key]()?.focus();
  });
  return () => {
    for (const [index, stop] of container.querySelectorAll("button").entries()) stop.tabIndex = index === 0 ? 0 : -1;
  };
}
