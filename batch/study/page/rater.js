// Runs a rater's page. Step 0 is the instructions, steps 1 to N are the comparisons, and step N + 1 is the end.

const CHOICES = ["left", "tie", "right"];

const element = (id) => document.getElementById(id);
const study = JSON.parse(element("study").textContent);
const questions = [...document.querySelectorAll("fieldset")];
const pair = element("pair");
const total = study.comparisons.length;
// Pages that are opened from files can share one storage, so the name has both the study and the rater.
const storageName = `ratings/${study.study}/${study.rater}`;

let step = 0;
let answers = readAnswers([]);
/** The question that the keys 1, 2 and 3 answer. */
let currentQuestion = 0;

// The answers

/** Returns an answer for each comparison, with the valid choices that a saved list has for it. */
function readAnswers(saved) {
  return study.comparisons.map((_, index) => {
    const answer = { comparison: index + 1 };
    const savedAnswer = saved.find((entry) => entry.comparison === answer.comparison) ?? {};
    for (const { name } of questions) {
      answer[name] = CHOICES.includes(savedAnswer[name]) ? savedAnswer[name] : null;
    }
    return answer;
  });
}

function isFinished(answer) {
  return questions.every(({ name }) => answer[name]);
}

function finishedCount(list) {
  return list.filter(isFinished).length;
}

function firstUnfinishedStep() {
  return answers.find((answer) => !isFinished(answer))?.comparison ?? total + 1;
}

function choose(questionIndex, choice) {
  answers[step - 1][questions[questionIndex].name] = choice;
  currentQuestion = (questionIndex + 1) % questions.length;
  remember();
  showAnswers();
}

// Keeping and saving them

function remember() {
  try {
    localStorage.setItem(storageName, JSON.stringify({ step, answers }));
  } catch {
    element("no-storage").hidden = false;
  }
}

/** Takes the answers that this browser has kept, and returns the step that it was on. */
function recall() {
  try {
    const kept = JSON.parse(localStorage.getItem(storageName));
    answers = readAnswers(kept.answers);
    return Number.isInteger(kept.step) ? kept.step : 0;
  } catch {
    return 0; // Nothing is kept. If nothing can be, remember() says so.
  }
}

function saveFile() {
  const saved = new Date().toISOString();
  const ratings = { format: study.format, study: study.study, rater: study.rater, saved, answers };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(ratings, null, 1)], { type: "application/json" }));
  link.download = `ratings-${study.rater}.json`;
  link.click();
  say(`Look for ${link.download} in your downloads. It has ${finishedCount(answers)} of ${total} comparisons.`);
}

async function openFile(file) {
  let ratings;
  let opened;
  try {
    ratings = JSON.parse(await file.text());
    opened = readAnswers(ratings.answers);
  } catch {
    say(`${file.name} is damaged, or is not a file that this page saved.`);
    return;
  }
  if (ratings.study !== study.study || ratings.rater !== study.rater) {
    say(`${file.name} was saved by another page than this one.`);
  } else if (finishedCount(opened) < finishedCount(answers)) {
    say(`This browser has more answers than ${file.name}, so they are kept.`);
  } else {
    answers = opened;
    goTo(firstUnfinishedStep());
  }
}

// Drawing

function say(text) {
  element("message").textContent = text;
  window.scrollTo(0, 0);
}

function isComparing() {
  return step >= 1 && step <= total;
}

function goTo(target) {
  step = Math.min(Math.max(target, 0), total + 1);
  remember();
  say("");
  element("welcome").hidden = step !== 0;
  element("comparison").hidden = !isComparing();
  element("end").hidden = step <= total;
  element("steps").hidden = step === 0;
  element("keys").hidden = !isComparing();
  element("next").hidden = !isComparing();
  element("title").textContent = isComparing() ? `Comparison ${step} of ${total}` : "Video comparison";
  element("title").focus();
  if (isComparing()) {
    showComparison(study.comparisons[step - 1]);
  } else {
    pair.pause();
    element("earlier").replaceChildren();
  }
  showAnswers();
}

function showComparison(comparison) {
  element("unplayable").hidden = true;
  element("prompt").textContent = comparison.prompt;
  element("expected")?.replaceChildren(comparison.expected);
  const figures = comparison.history.map(({ video, prompt }, index, { length }) => {
    const heading = length > 1 ? `What came before (${index + 1})` : "What came before";
    const options = { src: video, controls: true, muted: true, loop: true, playsInline: true, autoplay: true };
    return referenceFigure(create("video", options), heading, prompt);
  });
  if (comparison.image) {
    const image = create("img", { src: comparison.image, alt: "The first frame" });
    figures.push(referenceFigure(image, "Both videos start here", ""));
  }
  element("earlier").replaceChildren(...figures);
  currentQuestion = Math.max(
    0,
    questions.findIndex(({ name }) => !answers[step - 1][name]),
  );
  pair.src = comparison.video;
  play();
}

function create(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

function referenceFigure(media, heading, text) {
  const caption = create("figcaption", {}, create("h2", {}, heading), create("p", { dir: "auto" }, text));
  return create("figure", {}, media, caption);
}

function showAnswers() {
  const finished = finishedCount(answers);
  element("progress").value = finished;
  element("count").textContent = `${finished} of ${total} finished`;
  element("complete").hidden = finished < total;
  element("incomplete").hidden = finished === total;
  if (!isComparing()) {
    return;
  }
  const answer = answers[step - 1];
  for (const [index, question] of questions.entries()) {
    question.disabled = !element("unplayable").hidden;
    question.classList.toggle("current", index === currentQuestion);
    for (const radio of question.elements) {
      radio.checked = radio.value === answer[question.name];
    }
  }
  // A comparison that cannot be shown can be passed over, so that the rest can still be rated.
  element("next").disabled = !isFinished(answer) && element("unplayable").hidden;
}

// The player

function play() {
  pair.play().catch(showPlayer); // A browser may refuse to play before the first click.
}

function togglePlaying() {
  if (pair.paused) {
    play();
  } else {
    pair.pause();
  }
}

function replay() {
  pair.currentTime = 0;
  play();
}

function showPlayer() {
  element("play").textContent = pair.paused ? "Play" : "Pause";
  element("position").value = pair.currentTime / pair.duration || 0;
}

function seek() {
  const share = element("position").value;
  pair.pause();
  pair.currentTime = share * pair.duration || 0;
}

function showUnplayable() {
  element("unplayable").hidden = false;
  showAnswers();
}

// Input

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || step === 0) {
    return;
  }
  const key = event.key.toLowerCase();
  if (key === "b") {
    goTo(step - 1);
    return;
  }
  if (!isComparing()) {
    return;
  }
  // By its place on the keyboard, since some layouts have other characters on the digits' keys.
  const digit = /^(?:Digit|Numpad)([123])$/.exec(event.code);
  if (digit && !questions[currentQuestion].disabled) {
    choose(currentQuestion, CHOICES[digit[1] - 1]);
  } else if (key === "n" || (key === "enter" && event.target.tagName !== "BUTTON")) {
    element("next").click();
  } else if (key === "p") {
    togglePlaying();
  } else if (key === "r") {
    replay();
  }
}

const clickActions = {
  start: () => goTo(firstUnfinishedStep()),
  resume: () => goTo(firstUnfinishedStep()),
  back: () => goTo(step - 1),
  next: () => goTo(step + 1),
  save: saveFile,
  "save-at-end": saveFile,
  play: togglePlaying,
  pair: togglePlaying,
  enlarge: () => pair.requestFullscreen(),
};
for (const [id, action] of Object.entries(clickActions)) {
  element(id).addEventListener("click", action);
}
for (const [index, question] of questions.entries()) {
  question.addEventListener("change", (event) => choose(index, event.target.value));
}
for (const name of ["play", "pause", "timeupdate"]) {
  pair.addEventListener(name, showPlayer);
}
element("enlarge").hidden = !document.fullscreenEnabled;
element("position").addEventListener("input", seek);
element("open").addEventListener("change", async ({ target }) => {
  if (target.files.length) {
    await openFile(target.files[0]);
    target.value = "";
  }
});
element("comparison").addEventListener("error", showUnplayable, { capture: true });
document.addEventListener("keydown", handleKey);
// The same page in a second tab must not write older answers over this one's.
window.addEventListener("storage", (event) => {
  if (event.key === storageName) {
    recall();
    showAnswers();
  }
});

goTo(recall());
