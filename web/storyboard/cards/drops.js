// Dragging in the panel: a card to another place in the film, and a file from the desktop onto a card or the shelf.

const CARD_TYPE = "application/x-worldstate-shot";

// `cardAt` returns the card that an element is in, or null.
export function acceptDrops(list, cardAt, actions) {
  let dragged = null;
  let marked = null;

  function mark(target, className) {
    marked?.classList.remove("sb-drop-before", "sb-drop-after", "sb-drop-on");
    marked = target;
    target?.classList.add(className);
  }

  list.addEventListener("dragstart", (event) => {
    dragged = event.target.matches?.(".sb-card > header") ? cardAt(event.target) : null;
    if (!dragged) return;
    const drawn = event.target.closest(".sb-card");
    const { left, top } = drawn.getBoundingClientRect();
    event.dataTransfer.setData(CARD_TYPE, String(dragged.number));
    event.dataTransfer.setDragImage(drawn, event.clientX - left, event.clientY - top);
  });
  list.addEventListener("dragend", () => {
    dragged = null;
    mark(null);
  });
  list.addEventListener("dragleave", () => mark(null));

  list.addEventListener("dragover", (event) => {
    const card = cardAt(event.target);
    if (!card) return;
    const drawn = event.target.closest(".sb-card");
    if (dragged) {
      mark(card === dragged ? null : drawn, card.number < dragged.number ? "sb-drop-before" : "sb-drop-after");
    } else if (event.dataTransfer.types.includes("Files")) {
      const name = targetOf(event, event.dataTransfer.items[0]?.type ?? "");
      mark(drawn.querySelector(`.sb-frame[data-name=${name}]`) ?? drawn, "sb-drop-on");
    } else return;
    event.preventDefault();
  });

  list.addEventListener("drop", (event) => {
    const card = cardAt(event.target);
    const [file] = event.dataTransfer.files;
    mark(null);
    if (!card) return;
    event.preventDefault();
    if (dragged) actions.move(dragged, card.number);
    else if (file) actions.useFile(card, targetOf(event, file.type), file);
    dragged = null;
  });
}

// Calls `useFile` with a file that is dropped on an element.
export function acceptPicture(target, useFile) {
  target.ondragover = (event) => target.classList.toggle("sb-drop-on", event.dataTransfer.types.includes("Files"));
  target.ondragleave = () => target.classList.remove("sb-drop-on");
  target.ondrop = (event) => {
    target.classList.remove("sb-drop-on");
    const [file] = event.dataTransfer.files;
    if (file) useFile(file);
  };
}

// A video becomes the shot. A picture becomes its end frame, unless it is dropped on the first.
function targetOf(event, fileType) {
  if (fileType.startsWith("video/")) return "clip";
  return event.target.closest(".sb-frame[data-name=first]") ? "first" : "end";
}
