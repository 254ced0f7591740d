// Builds elements. Users' text only ever becomes text nodes and properties, never markup.

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function byId(id) {
  return document.getElementById(id);
}

function grouped(number) {
  return number.toLocaleString("en");
}

function badge(text, kind = "") {
  return text && element("span", { className: `badge ${kind}` }, text);
}

function libraryBadge({ isLibrary }) {
  return isLibrary && badge("library", "library");
}

/** A block that is named after its file keeps the extension. */
function titleOf({ name, path, isBlock }, isShort = false) {
  const shown = isShort && !path.endsWith(name) ? name.replace(/^(?:[\w$]+\.)+(?=[^.(]+$)/, "") : name;
  return isBlock ? `block in ${shown}` : shown;
}

/** `path:line`, which opens the file where an editor shows the page. */
function place({ path, start, cell }) {
  const text = `${path}:${start}${cell ? ` (cell ${cell})` : ""}`;
  if (!editor) return element("span", { className: "place" }, text);
  const onclick = (event) => {
    event.preventDefault();
    event.stopPropagation(); // VS Code would take the link for one to the top of the page.
    editor.postMessage({ type: "open", path, line: start, ...(cell && { cell }) });
  };
  return element("a", { className: "place", href: "#", onclick }, text);
}
