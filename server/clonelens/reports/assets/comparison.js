// Shows two fragments side by side.

// In the order of `Kind` in diff/side_by_side.py.
const KINDS = ["same", "aside", "renamed", "changed"];
// Controls and direction overrides could make code read as something that it is not.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const LONGEST_UNFOLDED = 30;
const CONTEXT_ROWS = 8;
const MOST_RENAMES = 8;
const STRINGS = /"""[^]*?"""|'''[^]*?'''|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/.source;

/** `sides` has a member, its text, the numbers of that text's lines and its language's description for the left, then for the right. */
function comparisonView(comparison, sides) {
  const [left, right] = sides.map(({ text, language }, index) =>
    codeLines(text, language, index ? comparison.marksB : comparison.marksA),
  );
  // A row is as different as its strongest mark, be that on a type or in a signature.
  const rows = (comparison.rows.length ? comparison.rows : left.map((_, index) => [index, index, 0])).map(([a, b, kind]) => {
    const marks = [...(comparison.marksA[a] ?? []), ...(comparison.marksB[b] ?? [])];
    return [a, b, marks.reduce((most, mark) => Math.max(most, mark[2]), kind)];
  });
  const renames = comparison.renames.slice(0, MOST_RENAMES).map((names) => names.join(" → "));
  if (comparison.renames.length > MOST_RENAMES) renames.push(`and ${comparison.renames.length - MOST_RENAMES} more`);
  const drawn = ([a, b, kind]) => {
    const cells = [...lineCells(left, a, sides[0].lineNumber, "left"), ...lineCells(right, b, sides[1].lineNumber, "right")];
    return element("tr", { className: KINDS[kind] }, ...cells);
  };
  const body = element("tbody", {}, ...foldedRows(rows, drawn));
  const heads = sides.map(({ member }) =>
    element("th", { colSpan: 2, scope: "colgroup" }, element("code", {}, titleOf(member), libraryBadge(member)), place(member)),
  );
  const columns = ["gutter", "", "gutter", ""].map((className) => element("col", { className }));
  return [
    element(
      "div",
      { className: "bar" },
      element(
        "span",
        {},
        element("strong", {}, comparison.likeness),
        renames.length > 0 && element("code", { className: "renames" }, renames.join(", ").replace(UNPRINTABLE, "\ufffd")),
      ),
      element(
        "span",
        { className: "legend" },
        element("mark", { className: "renamed" }, "renamed"),
        element("del", {}, "only on the left"),
        element("ins", {}, "only on the right"),
      ),
    ),
    element(
      "table",
      { className: "code" },
      element("colgroup", {}, ...columns),
      element("thead", {}, element("tr", {}, ...heads)),
      body,
    ),
  ];
}

/** Long stretches without any mark shrink to a button, which brings them back. */
function foldedRows(rows, drawn) {
  const result = [];
  for (let start = 0, end = 0; start < rows.length; start = ++end) {
    while (end < rows.length && rows[end][2] < KINDS.indexOf("renamed")) end++;
    const middle = end - start > LONGEST_UNFOLDED ? rows.slice(start + CONTEXT_ROWS, end - CONTEXT_ROWS) : [];
    if (middle.length) {
      const unfold = element("button", { type: "button" }, `Show ${grouped(middle.length)} lines with no real difference`);
      const fold = element("tr", { className: "fold" }, element("td", { colSpan: 4 }, unfold));
      unfold.onclick = () => {
        const unfolded = middle.map(drawn);
        fold.replaceWith(...unfolded);
        Object.assign(unfolded[0], { tabIndex: -1 }).focus({ preventScroll: true });
      };
      result.push(...rows.slice(start, start + CONTEXT_ROWS).map(drawn), fold);
    }
    result.push(...rows.slice(middle.length ? end - CONTEXT_ROWS : start, end + 1).map(drawn));
  }
  return result;
}

function lineCells(lines, index, lineNumber, side) {
  if (index === null) return [element("td", { className: "absent", colSpan: 2 })];
  const cell = element("td", { className: side });
  // A wrapped line goes on below its own indentation.
  const indent = lines[index].map((run) => run.text).join("").match(/^[ \t]*/)[0].replaceAll("\t", "    ");
  cell.style.setProperty("--hang", `${Math.min(indent.length + 4, 32)}ch`);
  for (const { text, syntax, kind } of lines[index]) {
    const tag = KINDS[kind] === "changed" ? (side === "left" ? "del" : "ins") : kind ? "mark" : "span";
    cell.append(syntax || kind ? element(tag, { className: `${syntax} ${kind ? KINDS[kind] : ""}` }, text) : text);
  }
  return [element("td", { className: `line ${side}` }, String(lineNumber(index))), cell];
}

/** Each line as runs of equal syntax and mark, without the indentation that all lines share. */
function codeLines(source, language, marks) {
  const text = source.replace(UNPRINTABLE, "\ufffd");
  const syntax = syntaxOf(text, language);
  const indent = text.match(/^[ \t]*/)[0];
  let offset = 0;
  return text.split("\n").map((line, index) => {
    const characters = [...line]; // Marks count code points, and `syntax` UTF-16 units.
    const kinds = new Uint8Array(characters.length);
    for (const [start, end, kind] of marks[index] ?? []) kinds.fill(kind, start, end);
    const hidden = line.startsWith(indent) ? indent.length : 0;
    const runs = [];
    characters.forEach((character, column) => {
      const last = runs.at(-1);
      if (last?.syntax === syntax[offset] && last.kind === kinds[column]) last.text += character;
      else if (column >= hidden) runs.push({ text: character, syntax: syntax[offset], kind: kinds[column] });
      offset += character.length;
    });
    offset += 1;
    return runs;
  });
}

function syntaxOf(text, { comment, commentEnd, keywords }) {
  const [opening, closing] = [comment, commentEnd].map((sign) => sign.replace(/[*{}()]/g, "\\$&"));
  const toLineEnd = comment === "//" ? /\/\/.*|\/\*[^]*?\*\//.source : `${opening.replace(/^\w+$/, "\\b$&\\b")}(?!\\{).*`;
  const comments = closing ? `${opening}[^]*?${closing}` : toLineEnd;
  const syntax = new Array(text.length).fill("");
  for (const found of text.matchAll(new RegExp(`(${comments})|(${STRINGS})|(\\d[\\w.]*)|[\\w$]+`, "g"))) {
    const isKeyword = text[found.index - 1] !== "." && keywords.includes(found[0]);
    const name = found[1] ? "comment" : found[2] ? "string" : found[3] ? "digits" : isKeyword ? "keyword" : "";
    syntax.fill(name, found.index, found.index + found[0].length);
  }
  return syntax;
}
