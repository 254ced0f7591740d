// The list of families or findings. Only the rows in reach are drawn, and code is unpacked when opened.

const PAGE_SIZE = 50;
const MOST_OPEN_AT_START = 5;
const data = JSON.parse(byId("data").textContent);
const filters = byId("filters").elements;
const chunks = new Map();
const entries = data.entries.map((entry, index) => ({
  ...entry,
  index,
  members: entry.members.map(([path, name, start, lines, language, cell]) => ({ path, name, start, lines, language, cell })),
}));
const root = folderTree(data.files);
let folder = root;
let matching = [];

function applyFilters() {
  const text = filters.path.value.trim().toLowerCase();
  const isWanted = (name, value) => [value, ""].includes(filters[name].value);
  const isMatch = (member) =>
    (folder.children.size || folder === root ? member.path.startsWith(folder.path) : member.path === folder.path) &&
    isWanted("language", member.language) &&
    (!text || `${member.path}:${member.start}\n${member.name}`.toLowerCase().includes(text));
  matching = entries.filter(
    (entry) =>
      isWanted("type", entry.type) &&
      isWanted("confidence", entry.confidence) &&
      (filters.deliberate.checked || !entry.pattern) &&
      entry.members.some(isMatch),
  );
  const where = folder.path && ` in ${folder.path}`;
  byId("count").textContent = `${grouped(matching.length)} of ${grouped(entries.length)} ${data.noun}${where}`;
  byId("entries").replaceChildren();
  showMore();
}

function showMore() {
  const list = byId("entries");
  const rows = matching.slice(list.childElementCount, list.childElementCount + PAGE_SIZE).map(entryRow);
  list.append(...rows);
  byId("more").hidden = list.childElementCount === matching.length;
  return rows;
}

function entryRow(entry) {
  const ownNames = [...new Set(entry.members.map((member) => member.name.split(".").at(-1)))];
  const names = ownNames.length * 2 > entry.members.length ? ownNames : [...new Set(entry.members.map((member) => member.name))];
  const paths = [...new Set(entry.members.map((member) => member.path))];
  const badge = (text, kind = "") => text && element("span", { className: `badge ${kind}` }, text);
  const summary = element(
    "summary",
    {},
    element("span", { className: "rank" }, String(entry.index + 1)),
    element(
      "span",
      { className: "what" },
      element("code", {}, names.slice(0, 6).join(", ")),
      element("span", { className: "muted" }, paths[0] + (paths.length > 1 ? ` and ${grouped(paths.length - 1)} more` : "")),
    ),
    element(
      "span",
      { className: "badges" },
      badge(entry.pattern, "pattern"),
      badge(entry.confidence === "possible" && "possible", "possible"),
      badge(entry.likeness),
    ),
    element("span", { className: "saving" }, entry.title),
  );
  const row = element("details", { className: "entry" }, summary);
  const fill = async () => row.append(entryView(entry, await codeOf(entry)));
  row.addEventListener("toggle", fill, { once: true });
  return row;
}

async function codeOf({ index }) {
  const number = Math.floor(index / data.chunkSize);
  if (!chunks.has(number)) {
    const bytes = Uint8Array.from(atob(data.code[number]), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    chunks.set(number, new Response(stream).json());
  }
  return (await chunks.get(number))[index % data.chunkSize];
}

/** The members, of which the chosen one is shown beside its closest twin. */
function entryView(entry, code) {
  const view = element("div");
  const list = element("div", { className: "members", role: "radiogroup", ariaLabel: "The copy to compare" });
  const show = (comparison) => {
    const sides = [comparison.a, comparison.b].map((number) => ({
      member: entry.members[number],
      text: code.texts[code.textOf[number]],
      lineNumber: (index) => code.notebookLines[number][index] ?? code.firstLines[number] + index,
      language: data.languages[entry.members[number].language],
    }));
    view.replaceChildren(...comparisonView(comparison, sides));
  };
  // A member is shown on the right where it can be, so that stepping through them shows each pair.
  const ranked = code.comparisons.toSorted((a, b) => a.score - b.score);
  const closest = new Map([...ranked.map((one) => [one.a, one]), ...ranked.map((one) => [one.b, one])]);
  entry.members.forEach((member, number) => {
    const onchange = () => show(closest.get(number));
    const choice = element("input", { type: "radio", name: `entry-${entry.index}`, checked: !number, onchange });
    choice.hidden = code.comparisons.length < 2;
    const lines = element("span", { className: "muted number" }, `${grouped(member.lines)} lines`);
    list.append(element("div", {}, element("label", {}, choice, element("code", {}, member.name)), place(member), lines));
  });
  if (closest.has(0)) show(closest.get(0));
  return element(
    "div",
    { className: "opened" },
    entry.message && element("p", {}, entry.message),
    entry.diff && element("pre", { className: "panel scrolls" }, entry.diff),
    code.comparisons.length !== 1 && list,
    view,
  );
}

function chooseFolder(chosen) {
  folder = chosen;
  drawFolder(folder, chooseFolder);
  byId("crumbs").querySelector("[aria-current]").focus({ preventScroll: true });
  applyFilters();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, [type=search]")) return;
  const row = event.target.closest(".entry");
  if (event.key === "/") filters.path.focus();
  else if (event.key === "j") focusRow(row ? (row.nextSibling ?? showMore()[0]) : byId("entries").firstChild);
  else if (event.key === "k") focusRow(row?.previousSibling);
  else return;
  event.preventDefault();
}

function focusRow(row) {
  row?.firstChild.focus();
}

function start() {
  filters.language.append(...Object.keys(data.languages).map((name) => new Option(name)));
  filters.type.append(...data.types.map((name) => new Option(name)));
  byId("heading").textContent = data.noun === "families" ? "Families" : "Findings";
  byId("listing").hidden = !entries.length;
  filters.deliberate.parentElement.hidden = !entries.some((entry) => entry.pattern);
  byId("folders").hidden = !root.copied;
  byId("filters").oninput = applyFilters;
  byId("filters").onsubmit = (event) => event.preventDefault();
  filters.path.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    focusRow(byId("entries").firstChild);
  };
  byId("more").onclick = () => focusRow(showMore()[0]);
  document.addEventListener("keydown", onKey);
  if (root.copied) drawFolder(root, chooseFolder);
  applyFilters();
  if (entries.length <= MOST_OPEN_AT_START) for (const row of byId("entries").children) row.open = true;
}

start();
