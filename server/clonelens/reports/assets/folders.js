// Draws where the copies lie, as a treemap of folders.

const MOST_TILES = 30;
const CHARACTER_WIDTH = 7.5;
// A folder with more than this share of the picture gives way to what it holds.
const DOMINANT_SHARE = 0.3;

/** `files` has a path, its copied lines and its compared lines. */
function folderTree(files) {
  const node = (path, parent) => ({ path, parent, copied: 0, lines: 0, children: new Map() });
  const root = node("", null);
  for (const [path, copied, lines] of files) {
    const chain = [root];
    for (const name of path.match(/[^/]*\/|[^/]+$/g)) {
      const parent = chain.at(-1);
      if (!parent.children.has(name)) parent.children.set(name, node(parent.path + name, parent));
      chain.push(parent.children.get(name));
    }
    for (const link of chain) {
      link.copied += copied;
      link.lines += lines;
    }
  }
  return root;
}

/** The folder or file with copies at a path, or else the root. */
function folderAt(root, path) {
  const found = (path.match(/[^/]*\/|[^/]+$/g) ?? []).reduce((node, name) => node?.children.get(name), root);
  return found?.copied ? found : root;
}

function drawFolder(folder, choose, first = 0) {
  const trail = [];
  for (let link = folder; link; link = link.parent) {
    const label = link.parent ? link.path.slice(link.parent.path.length) : "All files";
    trail.unshift(element("button", { type: "button", onclick: () => choose(link) }, label));
  }
  trail.at(-1).ariaCurrent = "location";

  const map = byId("treemap");
  const all = partsOf(folder);
  const parts = all.slice(first, first + MOST_TILES);
  drawPager(folder, choose, all, first);
  const densest = all.reduce((most, part) => Math.max(most, density(part)), 0);
  const shared = sharedFolder(parts);
  const below = element("span", { className: "muted" }, parts[0].path.slice(folder.path.length, shared));
  byId("crumbs").replaceChildren(...trail, below);
  const [width, height] = [map.clientWidth || 1000, map.clientHeight || 300];
  const tiles = tiled(parts, { x: 0, y: 0, width, height }).map(({ part, ...box }) => {
    const share = Math.round(density(part) * 100) || "<1";
    const figures = `${grouped(part.copied)} lines` + (part.lines ? `, ${share}%` : "");
    const name = part.path.slice(shared);
    const fits = name.length * CHARACTER_WIDTH < box.width - 14;
    const tile = element(
      "button",
      { type: "button", title: `${part.path}: ${figures}` },
      element("span", {}, fits ? name : name.match(/[^/]*\/?$/)[0]),
      element("small", {}, figures),
    );
    tile.onclick = () => choose(part);
    tile.ariaLabel = tile.title;
    tile.classList.toggle("tiny", box.width < 56 || box.height < 26);
    tile.classList.toggle("low", box.height < 40);
    tile.style.setProperty("--strength", `${12 + (48 * density(part)) / densest}%`);
    Object.assign(tile.style, {
      left: `${(100 * box.x) / width}%`,
      top: `${(100 * box.y) / height}%`,
      width: `${(100 * box.width) / width}%`,
      height: `${(100 * box.height) / height}%`,
    });
    return tile;
  });
  map.replaceChildren(...tiles);
}

function density(part) {
  return part.copied / Math.max(part.lines, part.copied);
}

/** The length of the leading folders that all parts have in common. */
function sharedFolder(parts) {
  let folder = parts[0].parent;
  while (parts.some((part) => !part.path.startsWith(folder.path))) folder = folder.parent;
  return folder.path.length;
}

/** Largest first. */
function partsOf(folder) {
  const isDominant = (node) => node.children.size && node.copied > DOMINANT_SHARE * folder.copied;
  const expand = (node) => (isDominant(node) ? [...node.children.values()].flatMap(expand) : [node]);
  return expand(folder)
    .filter((part) => part.copied)
    .sort((a, b) => b.copied - a.copied);
}

/** Where not all parts fit in the picture, says which it shows, and leads to the others. */
function drawPager(folder, choose, all, first) {
  const shown = all.slice(first, first + MOST_TILES);
  const share = Math.round((100 * shown.reduce((sum, part) => sum + part.copied, 0)) / folder.copied);
  // A button that is really disabled would drop the keyboard's focus.
  const turn = (id, to) => {
    const isPossible = to >= 0 && to < all.length;
    Object.assign(byId(id), { ariaDisabled: String(!isPossible), onclick: () => isPossible && drawFolder(folder, choose, to) });
  };
  turn("larger", first - MOST_TILES);
  turn("smaller", first + MOST_TILES);
  byId("shown").textContent =
    `${first + 1} to ${first + shown.length} of ${grouped(all.length)}, with ${share}% of the copied lines`;
  byId("pager").hidden = all.length <= MOST_TILES;
}

/** Halves the parts by weight and the box along its longer side, so that tiles stay close to square. */
function tiled(parts, box) {
  if (parts.length === 1) return [{ part: parts[0], ...box }];
  const total = parts.reduce((sum, part) => sum + part.copied, 0);
  let [count, weight] = [1, parts[0].copied];
  while (count < parts.length - 1 && weight + parts[count].copied / 2 < total / 2) weight += parts[count++].copied;
  // Labels run across, so tiles may be twice as wide as they are high.
  const [start, size] = box.width > 2 * box.height ? ["x", "width"] : ["y", "height"];
  const cut = (box[size] * weight) / total;
  return [
    ...tiled(parts.slice(0, count), { ...box, [size]: cut }),
    ...tiled(parts.slice(count), { ...box, [start]: box[start] + cut, [size]: box[size] - cut }),
  ];
}
