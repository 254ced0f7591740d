/** Headless Neovim, set up by the very snippet in the docs. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folderWith, PAY, SETTLE } from "./workspace.mjs";

test("Neovim", (session) => {
  const docs = readFileSync(join(import.meta.dirname, "../../docs/editors.md"), "utf8");
  const home = folderWith({
    "init.lua": /```lua\n(.*?)```/s.exec(docs)[1],
    "paste.py": PAY,
    "project/clonelens.toml": 'profile = "fast"',
    "project/billing.py": SETTLE,
    "project/payments.py": "import logging\n",
  });
  session.after(home.remove);
  const env = { ...process.env, CLONELENS_CACHE_DIR: join(home.path, "cache") };
  for (const kind of ["CONFIG", "DATA", "STATE", "CACHE"]) {
    env[`XDG_${kind}_HOME`] = join(home.path, kind);
  }
  const script = join(import.meta.dirname, "neovim_session.lua");
  const options = { cwd: join(home.path, "project"), env, encoding: "utf8", timeout: 240_000 };
  const seen = JSON.parse(execFileSync("nvim", ["--headless", "-u", "../init.lua", "-l", script], options));

  assert.match(seen.warning.message, /^Edited copy of billing\.settle_invoices, \d+% alike$/);
  assert.deepEqual([seen.warning.lnum, seen.warning.col, seen.warning.severity], [1, 4, 2]);
  assert.match(seen.lens, /^1 clone, \d+%$/);
  assert.match(seen.hover, /\+ logger\.info/);
  assert.match(seen.offered[0], /^settle_invoices \(edited, \d+% alike\) {2}billing\.py:1$/);
  assert.match(seen.diff, /^--- billing\.py:1/);
});
