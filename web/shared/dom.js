// Builds DOM elements. Names and prompts may come from anyone, so every string goes in as text, never as markup.

// Returns a new element. Children are elements, strings or numbers; null, undefined, false and "" are left out.
export function element(tag, className, ...children) {
  const created = document.createElement(tag);
  if (className) created.className = className;
  created.append(...children.filter((child) => child != null && child !== false && child !== ""));
  return created;
}

// Returns a button, which is disabled if there is nothing for it to do.
export function button(label, onClick) {
  const created = element("button", "", label);
  created.type = "button";
  created.onclick = onClick ?? null;
  created.disabled = !onClick;
  return created;
}

// Loads a stylesheet, once. A module names its own with `new URL("name.css", import.meta.url)`.
export function addStylesheet(url) {
  const address = String(url);
  const loaded = [...document.querySelectorAll("link[rel=stylesheet]")];
  if (loaded.some((link) => link.href === address)) return;

  const link = element("link", "");
  link.rel = "stylesheet";
  link.href = address;
  document.head.append(link);
}
