// The page's address holds the reader's place, so that a link, a reload and Back all lead there.

const NO_PLACE = { q: "", language: "", type: "", confidence: "", hide: "", folder: "", family: "", left: "", right: "", plan: "" };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.keys(NO_PLACE).map((key) => [key, given.get(key) ?? ""]));
}

/** A small step, such as one more letter in the filter, takes the place of the last one in the history. */
function writeAddress(place, isSmallStep) {
  const hash = `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
  if (editor || hash === (location.hash || "#")) return; // An editor's panel has no address.
  try {
    history[isSmallStep ? "replaceState" : "pushState"](null, "", hash);
  } catch {
    // Browsers refuse hundreds of steps in a few seconds, as from a key that is held down.
  }
}
