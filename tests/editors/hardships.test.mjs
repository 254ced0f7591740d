/** An untrusted workspace of two roots, a package index that never answers, and a server that dies. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { openCodeServer, ownServer } from "./code_server.mjs";
import { folderWith, PAY, SETTLE } from "./workspace.mjs";

test("VS Code in hard conditions", async (session) => {
  const settings = { "clonelens.references": ["../library"] };
  const project = folderWith({
    "both.code-workspace": JSON.stringify({ folders: [{ path: "shop" }, { path: "bank" }], settings }),
    "shop/billing.py": SETTLE,
    "bank/payments.py": PAY,
    "library/ledger.py": SETTLE,
  });
  session.after(project.remove);
  const index = createServer((socket) => socket.on("error", () => undefined).unref()).listen(0, "127.0.0.1");
  await once(index, "listening");
  index.unref();
  const isAsked = once(index, "connection");
  const address = `http://127.0.0.1:${index.address().port}/simple`;
  const others = Object.keys(process.env).filter((name) => /^UV_|proxy$/i.test(name));
  const variables = {
    ...Object.fromEntries(others.map((name) => [name, undefined])),
    UV_DEFAULT_INDEX: address,
    UV_NO_CONFIG: "1",
    UV_CACHE_DIR: join(project.path, "uv"),
    UV_HTTP_TIMEOUT: "600",
  };
  const { page, home, pid, close, see, gone, glimpse, stepsOf, run, open } = await openCodeServer(
    process.env.CLONELENS_VSIX,
    join(project.path, "both.code-workspace"),
    { "security.workspace.trust.startupPrompt": "never" },
    { variables, asksForTrust: true },
  );
  session.after(close);
  const step = stepsOf(session);
  const lens = (clones) => see(".codelens-decoration a", new RegExp(`^${clones}\\sclone`));
  const isReady = () => see(".statusbar-item:has(.codicon-check)", "Clones").waitFor();
  /** Only in the process group of the code-server that this test started. */
  function killServer() {
    const listed = execFileSync("pgrep", ["-g", String(pid), "-f", "clonelens lsp"], { encoding: "utf8" });
    process.kill(Number.parseInt(listed), "SIGKILL");
  }

  await step("a set-up that hangs can be cancelled, and leaves nothing behind", async () => {
    await see(".statusbar-item", "Clones: setting up").waitFor();
    await isAsked;
    await see(".notification-toast:has-text('Setting up clonelens') .monaco-button", "Cancel").click();
    await see(".statusbar-item:has(.codicon-debug-stop)", "Clones").waitFor();
    assert.deepEqual(readdirSync(join(home, "data/User/globalStorage/clonelens.clonelens")), []);
    writeFileSync(join(home, "data/Machine/settings.json"), JSON.stringify(ownServer()));
    await isReady();
  });

  await step(
    "untrusted roots are compared with each other, and their references are named as ignored",
    async () => {
      await open("payments.py");
      await lens(1).waitFor();
      await run("Notifications: Show Notifications");
      await see(".notification-list-item", "until you trust").click();
      await see(".notification-list-item .monaco-button", "Manage Workspace Trust").click();
      await see(".workspace-trust-editor .monaco-button", /^Trust/).click();
      await gone(".statusbar-item", "Restricted Mode");
      // The trust editor is modal, and swallows shortcuts while it has the focus.
      await see(".modal-editor-header .codicon-close").click();
      await gone(".modal-editor-header");
      await open("payments.py");
      await lens(2).waitFor();
    },
  );

  await step("a server that dies is restarted once, and then reported", async () => {
    await Promise.all([glimpse("Clones: indexing"), Promise.resolve().then(killServer)]);
    await isReady();
    await lens(2).waitFor();
    killServer();
    await see(".notification-toast", "stopped twice").waitFor();
    await see(".notification-toast .monaco-button", "Retry").click();
    await isReady();
    assert.equal(await page.locator(".notification-toast:has(.codicon-error)").count(), 0);
  });
});
