// One family or finding: its row in the list, and what shows when it is opened.

const chunks = new Map();

/** `lead` is the number of the member that the filters found, or 0. */
function entrySummary(entry, lead) {
  const members = [entry.members[lead], ...entry.members];
  const ownNames = [...new Set(members.map((member) => titleOf(member, true)))];
  const names = ownNames.length * 2 > entry.members.length ? ownNames : [...new Set(members.map((member) => titleOf(member)))];
  const others = new Set(members.map((member) => member.path)).size - 1;
  const [, folder, file] = members[0].path.match(/^(.*\/)?(.*)$/s);
  const path = element(
    "span",
    { className: "path muted", title: members[0].path },
    element("span", {}, folder),
    element("span", {}, file),
    others > 0 && element("span", {}, `\u00a0and ${grouped(others)} more`),
  );
  return element(
    "summary",
    {},
    element("span", { className: "rank" }, String(entry.index + 1)),
    element("span", { className: "what" }, element("code", {}, names.slice(0, 6).join(", ")), path),
    element(
      "span",
      { className: "badges" },
      entry.fails !== undefined && (entry.fails ? badge("fails", "failed") : badge("does not fail", "passed")),
      badge(entry.pattern, "pattern"),
      badge(entry.confidence === "possible" && "possible", "possible"),
      badge(entry.likeness),
    ),
    element("span", { className: "saving" }, entry.title),
  );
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

/** Returns the view, and `show`, which takes the reader's place in it. `onChoice` hears of a new one. */
function entryView(entry, code, lead, onChoice) {
  const { members } = entry;
  const comparison = element("div");
  const plan = code.plan ? planView(code.plan) : null;
  const radios = members.map((_, number) =>
    element("input", { type: "radio", name: `entry-${entry.id}`, onchange: () => choose(besideTwin(number), number) }),
  );
  const menus = ["Left", "Right"].map((_, side) => {
    const options = members.map((member, number) => new Option(`#${number + 1} ${titleOf(member)}, ${member.path}:${member.start}`));
    const onchange = ({ target }) => {
      const wanted = target.selectedIndex === sides[1 - side] ? sides.toReversed() : sides.with(side, target.selectedIndex);
      choose(wanted, target.selectedIndex);
    };
    return element("select", { onchange }, ...options);
  });
  let sides = [];

  // Members keep their order, but a finding stands on the right of what it copies.
  function besideTwin(number) {
    const both = [number, code.twins[number]].sort((a, b) => a - b);
    return data.noun === "findings" ? both.reverse() : both;
  }

  function draw(wanted, chosen) {
    radios[chosen].checked = true;
    menus.forEach((menu, side) => (menu.selectedIndex = wanted[side]));
    if (String(wanted) === String(sides)) return;
    sides = wanted;
    const shown = sides.map((number) => ({
      member: members[number],
      text: code.texts[code.textOf[number]],
      lineNumber: (index) => code.notebookLines[number][index]?.join(":") ?? code.firstLines[number] + index,
      language: data.languages[members[number].language],
    }));
    if (members.length > 1) comparison.replaceChildren(...comparisonView(comparisonOf(code, sides), shown));
  }

  function choose(wanted, chosen) {
    draw(wanted, chosen);
    report();
  }

  function report() {
    onChoice({ left: String(sides[0] + 1), right: String(sides[1] + 1), plan: plan?.open ? "open" : "" });
  }

  function show({ left, right, plan: planState }) {
    const given = [left - 1, right - 1];
    const isValid = given.every((number) => members[number]) && left !== right;
    const wanted = isValid ? given : besideTwin(lead);
    draw(wanted, [lead, ...wanted].find((number) => String(besideTwin(number)) === String(wanted)) ?? wanted[0]);
    if (plan) plan.open = planState === "open" || data.noun === "plan";
    list.scrollTop = radios.find((radio) => radio.checked).closest("div").offsetTop - list.clientHeight / 2;
  }

  plan?.firstChild.addEventListener("click", (event) => {
    event.preventDefault();
    plan.open = !plan.open;
    report();
  });
  const list = element(
    "div",
    { className: "members", role: "radiogroup", ariaLabel: "The copy to show beside its closest twin" },
    ...members.map((member, number) => memberRow(member, number, radios[number])),
  );
  const view = element(
    "div",
    { className: "opened" },
    entry.message && element("p", {}, entry.message),
    entry.diff && element("pre", { className: "panel scrolls" }, entry.diff),
    list,
    plan ?? (data.hasPlans && element("p", { className: "muted" }, "For a plan, run ", element("code", {}, `clonelens explain ${entry.id.slice(0, 12)}`))),
    members.length > 2 && element("div", { className: "sides" }, ...menus.map((menu, side) => element("label", {}, side ? "Right side" : "Left side", menu))),
    comparison,
  );
  return { view, show };
}

function memberRow(member, number, radio) {
  return element(
    "div",
    {},
    element("label", {}, radio, element("span", { className: "muted" }, `#${number + 1}`), element("code", {}, titleOf(member)), libraryBadge(member)),
    place(member),
    element("span", { className: "muted number" }, `${grouped(member.lines)} lines`),
  );
}

/** From one member to another, whichever way round the report holds it. */
function comparisonOf(code, sides) {
  const [a, b] = sides.map((number) => code.textOf[number]);
  if (a === b) return { likeness: "identical", renames: [], rows: [], marksA: {}, marksB: {} };
  const held = code.comparisons.find((one) => (one.a === a && one.b === b) || (one.a === b && one.b === a));
  if (!held) return textComparison(code.texts[a], code.texts[b]);
  if (held.a === a) return held;
  const rows = held.rows.map(([left, right, kind]) => [right, left, kind]);
  return { ...held, rows, renames: held.renames.map((names) => names.toReversed()), marksA: held.marksB, marksB: held.marksA };
}
