// Compares two texts for which the report holds no comparison. It knows lines and words, but no renames.

const MOST_CELLS = 16_000_000;

function textComparison(a, b) {
  const [left, right] = [a, b].map((text) => text.split("\n"));
  const comparison = { likeness: "compared as text, so renames show as differences", renames: [], rows: [], marksA: {}, marksB: {} };
  const equal = commonItems(...[left, right].map((lines) => lines.map((line) => line.trim())));
  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of [...equal, [left.length, right.length]]) {
    while (i < nextI || j < nextJ) {
      const row = [i < nextI ? i++ : null, j < nextJ ? j++ : null];
      const marks = differingWords(left[row[0]] ?? "", right[row[1]] ?? "");
      if (row[0] !== null) comparison.marksA[row[0]] = marks[0];
      if (row[1] !== null) comparison.marksB[row[1]] = marks[1];
      comparison.rows.push([...row, KINDS.indexOf("aside")]);
    }
    if (i < left.length) comparison.rows.push([i++, j++, KINDS.indexOf("same")]);
  }
  return comparison;
}

/** The marks of both lines. */
function differingWords(...lines) {
  const words = lines.map((line) => [...line.matchAll(/\d[\w.]*|[\p{L}\p{N}_$]+|\S/gu)]);
  const equal = commonItems(...words.map((some) => some.map(([word]) => word)));
  return words.map((some, side) => {
    const kept = new Set(equal.map((pair) => pair[side]));
    const column = (offset) => [...lines[side].slice(0, offset)].length;
    return some
      .filter((_, index) => !kept.has(index))
      .map((word) => [column(word.index), column(word.index + word[0].length), KINDS.indexOf("changed")]);
  });
}

/** The positions of a longest common subsequence. */
function commonItems(a, b) {
  if (a.length * b.length > MOST_CELLS) return [];
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}
