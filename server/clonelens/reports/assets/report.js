// The list of families or findings. Only the rows in reach are drawn, and code is unpacked when opened.

const PAGE_SIZE = 50;
const MOST_OPEN_AT_START = 5;
const FILTERS = ["q", "language", "type", "confidence", "hide", "folder"];
const NO_FAMILY = { family: "", left: "", right: "", plan: "" };
const data = JSON.parse(byId("data").textContent);
const controls = byId("filters").elements;
const entries = data.entries.map((entry, index) => ({
  ...entry,
  index,
  members: entry.members.map(([path, name, start, lines, language, isBlock, cell, isLibrary]) => (
    { path, name, start, lines, language, isBlock, cell, isLibrary }
  )),
}));
const root = folderTree(data.files);
// The reader's place, as the address holds it. The controls and the list always follow it.
let here = null;
let matching = [];
// The row that the keys go on from, even after a click on something that takes no focus.
let lastRow = null;

function move(changes, isSmallStep = false) {
  const next = { ...here, ...changes };
  writeAddress(next, isSmallStep);
  follow(next);
}

function follow(next) {
  const before = here;
  here = next;
  const folder = folderAt(root, here.folder);
  for (const name of ["language", "type", "confidence"]) {
    if (![...controls[name].options].some((option) => option.value === here[name])) here[name] = "";
    controls[name].value = here[name];
  }
  if (controls.q.value !== here.q) controls.q.value = here.q;
  controls.deliberate.checked = !here.hide;
  byId("clear").disabled = FILTERS.every((name) => !here[name]);
  if (root.copied && here.folder !== before?.folder) drawFolder(folder, chooseFolder);
  if (FILTERS.some((name) => here[name] !== before?.[name])) applyFilters(folder);
}

/** After a link, a reload, Back or Forward. */
async function arrive() {
  const left = here?.family && rowOf(here.family);
  follow(readAddress());
  const row = here.family && rowOf(here.family);
  if (left && left !== row && entries.length > MOST_OPEN_AT_START) left.open = false;
  if (!row) return;
  await row.showAt(here);
  focusRow(row);
  row.scrollIntoView();
}

function applyFilters(folder) {
  const words = here.q.toLowerCase().split(/\s+/).filter(Boolean);
  const isWanted = (name, value) => [value, ""].includes(here[name]);
  const isInScope = (member) =>
    (folder.children.size || folder === root ? member.path.startsWith(folder.path) : member.path === folder.path) &&
    isWanted("language", member.language);
  matching = [];
  for (const entry of entries) {
    if (!isWanted("type", entry.type) || !isWanted("confidence", entry.confidence) || (here.hide && entry.pattern)) continue;
    const found = entry.members.map((member) => isInScope(member) && words.filter((word) => textOf(entry, member).includes(word)));
    const counts = found.map((some) => (some ? some.length : -1));
    const most = counts.reduce((a, b) => Math.max(a, b));
    if (most >= 0 && words.every((word) => found.some((some) => some && some.includes(word)))) {
      matching.push({ entry, lead: counts.indexOf(most) });
    }
  }
  const where = folder.path && ` in ${folder.path}`;
  byId("count").textContent = `${grouped(matching.length)} of ${grouped(entries.length)} ${data.noun}${where}`;
  byId("entries").replaceChildren();
  lastRow = null;
  for (const row of showMore()) if (entries.length <= MOST_OPEN_AT_START) row.showAt(NO_FAMILY);
}

function textOf(entry, member) {
  return (member.text ??= `${member.path}:${member.start} ${titleOf(member)} ${entry.id}`.toLowerCase());
}

function showMore() {
  const list = byId("entries");
  const rows = matching.slice(list.childElementCount, list.childElementCount + PAGE_SIZE).map(entryRow);
  list.append(...rows);
  byId("more").hidden = list.childElementCount === matching.length;
  return rows;
}

/** Draws the list as far as that family, if the filters let it through. */
function rowOf(id) {
  const position = matching.findIndex(({ entry }) => entry.id === id);
  while (byId("entries").childElementCount <= position) showMore();
  return byId("entries").children[position];
}

function entryRow({ entry, lead }) {
  const row = element("details", { className: "entry" }, entrySummary(entry, lead));
  let opened;
  let choice = NO_FAMILY;
  const onChoice = (chosen) => move({ ...(choice = chosen), family: entry.id }, here.family === entry.id);
  row.showAt = async ({ left, right, plan }) => {
    choice = { left, right, plan };
    row.open = true;
    opened ??= codeOf(entry).then((code) => entryView(entry, code, lead, onChoice));
    const { view, show } = await opened;
    if (!view.isConnected) row.append(view);
    show(choice);
  };
  row.ontoggle = () => row.open && !opened && row.showAt(choice);
  row.firstChild.onclick = () => {
    if (!row.open) move({ ...choice, family: entry.id });
    else if (here.family === entry.id) move(NO_FAMILY);
  };
  return row;
}

function chooseFolder({ path }) {
  move({ ...NO_FAMILY, folder: path });
  byId("crumbs").querySelector("[aria-current]").focus({ preventScroll: true });
}

function onFilter({ target }) {
  const { q, language, type, confidence, deliberate } = controls;
  const filters = { q: q.value, language: language.value, type: type.value, confidence: confidence.value };
  const isTyping = target === q && Boolean(here.q) && !here.family;
  move({ ...NO_FAMILY, ...filters, hide: deliberate.checked ? "" : "deliberate" }, isTyping);
}

function clearFilters() {
  move(NO_PLACE);
  controls.q.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, [type=search]")) return;
  if (event.key === "/") controls.q.focus();
  else if (event.key === "j") focusRow(lastRow ? (lastRow.nextSibling ?? showMore()[0]) : byId("entries").firstChild);
  else if (event.key === "k") focusRow(lastRow?.previousSibling);
  else return;
  event.preventDefault();
}

function onFilterKey(event) {
  if (event.key === "Enter") focusRow(byId("entries").firstChild);
  else if (event.key === "Escape") move({ ...NO_FAMILY, q: "" });
  else return;
  event.preventDefault();
}

function focusRow(row) {
  row?.firstChild.focus();
  lastRow = row ?? lastRow;
}

function start() {
  controls.language.append(...Object.keys(data.languages).map((name) => new Option(name)));
  controls.type.append(...data.types.map((name) => new Option(name)));
  byId("heading").textContent = data.noun === "families" ? "Families" : "Findings";
  byId("listing").hidden = !entries.length;
  byId("tools").hidden = data.noun === "plan";
  controls.deliberate.parentElement.hidden = !entries.some((entry) => entry.pattern);
  byId("folders").hidden = !root.copied;
  byId("filters").oninput = onFilter;
  byId("filters").onsubmit = (event) => event.preventDefault();
  controls.q.onkeydown = onFilterKey;
  byId("clear").onclick = clearFilters;
  byId("more").onclick = () => focusRow(showMore()[0]);
  for (const type of ["focusin", "pointerdown"]) {
    byId("entries").addEventListener(type, ({ target }) => (lastRow = target.closest(".entry")));
  }
  document.addEventListener("keydown", onKey);
  addEventListener("popstate", arrive);
  arrive();
}

start();
