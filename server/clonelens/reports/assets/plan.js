// Draws a plan. Its blocks are those of reports/plan_outline.py.

const PLAN_BLOCKS = {
  heading: ({ text }) => element("h3", {}, text),
  sentence: ({ text, is_aside }) => element("p", { className: is_aside ? "muted" : "" }, text),
  items: ({ items }) => element("ul", {}, ...items.map((item) => element("li", {}, item))),
  code: ({ lines }) => scrolling(element("table", { className: "template" }, ...lines.map(templateRow))),
  table: ({ head, rows }) =>
    scrolling(
      element(
        "table",
        { className: "values" },
        element("tr", {}, ...head.map((text) => element("th", { scope: "col" }, text))),
        ...rows.map((row) =>
          element("tr", { className: row[0] ? "" : "goes-on" }, ...row.map((text) => element("td", {}, element("code", {}, text)))),
        ),
      ),
    ),
  places: ({ rows }) =>
    element(
      "ul",
      { className: "sites" },
      ...rows.map(([, path, start, cell, note]) => element("li", {}, place({ path, start, cell }), element("code", {}, note))),
    ),
};

function planView({ headline, blocks }) {
  const summary = element("summary", {}, element("strong", {}, "Plan: "), headline);
  return element("details", { className: "plan" }, summary, ...blocks.map((block) => PLAN_BLOCKS[block.type](block)));
}

function templateRow([note, pieces]) {
  const drawn = pieces.map((piece) => (typeof piece === "number" ? element("b", { className: "hole" }, `«${piece}»`) : piece));
  return element("tr", { className: note ? "optional" : "" }, element("th", { scope: "row" }, note), element("td", {}, ...drawn));
}

function scrolling(content) {
  return element("div", { className: "scrolls", tabIndex: 0 }, content);
}
