// Draws where the copies lie, as a treemap of folders.

const MOST_TILES = 40;
const CHARACTER_WIDTH = 7.5;
// A folder with more than this share of the picture gives way to what it holds.
const DOMINANT_SHARE = 0.3;

/** `files` has a path, its lines in copies and all its lines. */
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

function drawFolder(folder, choose) {
  const trail = [];
  for (let link = folder; link; link = link.parent) {
    const label = link.parent ? link.path.slice(link.parent.path.length) : "All files";
    trail.unshift(element("button", { type: "button", onclick: () => choose(link) }, label));
  }
  trail.at(-1).ariaCurrent = "location";
  byId("crumbs").replaceChildren(...trail);

  const map = byId("treemap");
  const parts = partsOf(folder);
  const densest = Math.max(...parts.map(density));
  const shared = sharedFolder(parts);
  const [width, height] = [map.clientWidth || 1000, map.clientHeight || 300];
  const tiles = tiled(parts, { x: 0, y: 0, width, height }).map(({ part, ...box }) => {
    const figures = `${grouped(part.copied)} lines` + (part.lines ? `, ${Math.round(density(part) * 100)}%` : "");
    const name = part.label ?? part.path.slice(shared);
    const fits = name.length * CHARACTER_WIDTH < box.width - 14;
    const tile = element(
      "button",
      { type: "button", title: `${part.label ?? part.path}: ${figures}`, disabled: Boolean(part.label) },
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
  while (parts.some((part) => !part.label && !part.path.startsWith(folder.path))) folder = folder.parent;
  return folder.path.length;
}

/** Largest first, with the smallest gathered into one. */
function partsOf(folder) {
  const expand = (node) =>
    node.children.size && node.copied > DOMINANT_SHARE * folder.copied ? [...node.children.values()].flatMap(expand) : [node];
  const parts = expand(folder)
    .filter((part) => part.copied)
    .sort((a, b) => b.copied - a.copied);
  const rest = parts.splice(parts.length > MOST_TILES + 1 ? MOST_TILES : parts.length);
  const total = (field) => rest.reduce((sum, part) => sum + part[field], 0);
  if (rest.length) parts.push({ label: `${grouped(rest.length)} others`, copied: total("copied"), lines: total("lines") });
  return parts;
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
