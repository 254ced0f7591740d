/** One user's session with the built .vsix, from the first start on. Each step builds on the last. */

import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openCodeServer } from "./code_server.mjs";
import { folderWith, PAY, SETTLE } from "./workspace.mjs";

test("VS Code", async (session) => {
  const project = folderWith({
    "billing.py": SETTLE,
    "payments.py": "import logging\n\n\n",
    // A workspace must not be able to choose what runs, by a setting or by shadowing a module.
    ".vscode/settings.json": JSON.stringify({ "clonelens.path": "/nowhere/chosen-by-the-workspace" }),
    "msgspec.py": "raise SystemExit('code of the workspace was run')",
  });
  const {
    page,
    home,
    close,
    see,
    gone,
    text,
    stepsOf,
    glimpse,
    summon,
    quickFix,
    standsAt,
    run,
    open,
    paste,
  } = await openCodeServer(process.env.CLONELENS_VSIX, project.path, {
    "chat.disableAIFeatures": false,
    "chat.mcp.gallery.enabled": false,
  });
  session.after(close);
  session.after(project.remove);
  const step = stepsOf(session);

  await step("sets itself up before any file is open", async () => {
    await see(".statusbar-item", "Clones").waitFor();
    await see(".statusbar-item:has(.codicon-check)", "Clones").waitFor({ timeout: 240_000 });
    assert.deepEqual(readdirSync(project.path).sort(), [
      ".vscode",
      "billing.py",
      "msgspec.py",
      "payments.py",
    ]);
  });

  await step("a paste gets a squiggle, a lens and a hover", async () => {
    await open("payments.py", 4);
    await paste(PAY);
    await see(".squiggly-warning").waitFor();
    await see(".codelens-decoration a", /1\sclone,\s\d+%/).waitFor();
    await open("payments.py", 4, 7);
    await summon(["Control+k", "Control+i"], see(".monaco-hover", "logger.info"));
    const hover = await text(".monaco-hover", "logger.info");
    assert.match(hover, /Edited copy of billing\.settle_invoices, \d+%/);
    assert.match(hover, /invoices -> bills/);
    await page.keyboard.press("Escape");
  });

  await step("the lens and the key open the peek list", async () => {
    await see(".codelens-decoration a", "clone").click();
    await see(".peekview-widget .referenceMatch", "settle_invoices").waitFor();
    await page.keyboard.press("Escape");
    await gone(".peekview-widget");
    await open("payments.py", 8);
    await page.keyboard.press("Shift+Alt+d");
    await see(".peekview-widget .referenceMatch", "settle_invoices").waitFor();
    await see(".sidebar .monaco-list-row", /\d+%\s+billing\.py:1\s*settle_invoices/).waitFor();
    await see(".peekview-actions .codicon-close").click();
  });

  await step("the diff holds just the two functions", async () => {
    await run("clonelens: Compare with Clone");
    await see(".tab.active", "settle_invoices ↔ pay_bills").waitFor();
    await see(".monaco-diff-editor .line-insert").waitFor();
    const shown = await text(".monaco-diff-editor", /logger\.info/);
    assert.match(shown, /def settle_invoices/);
    assert.doesNotMatch(shown, /import logging/);
    await run("View: Close Editor");
  });

  await step("a search by words opens a function", async () => {
    await run("clonelens: Search Functions");
    await see(".quick-input-title", "Search Functions").waitFor();
    await page.keyboard.type("settle overdue invoices");
    await page.keyboard.press("Enter");
    await see(".quick-input-list .monaco-list-row[data-index='0']", "def settle_invoices(").waitFor();
    await page.keyboard.press("Enter");
    await see(".tab.active", "billing.py").waitFor();
  });

  await step("the tree follows the disk, and opens a copy", async () => {
    await run("clonelens: Scan Workspace");
    await see(".sidebar .monaco-list-row", "2 copies").waitFor();
    writeFileSync(join(project.path, "refunds.py"), SETTLE);
    await see(".sidebar .monaco-list-row", "3 copies").waitFor();
    rmSync(join(project.path, "refunds.py"));
    await see(".sidebar .monaco-list-row", "2 copies").click();
    await see(".sidebar .monaco-list-row[aria-level='2']", "payments.py:4").click();
    await standsAt("payments.py", 4);
  });

  await step("the plan shows the statement that one copy has", async () => {
    await open("payments.py", 6);
    await run("clonelens: Plan the Merge");
    await see(".tab.active", "Merge Plan").waitFor();
    const plan = page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
    await plan.locator(".template .optional", { hasText: "logger.info" }).waitFor();
    await see(".tab.active:has-text('Merge Plan') .codicon-close").click();
  });

  await step("a restart needs no new set-up, and the quick fix accepts the copy", async () => {
    await Promise.all([glimpse("Clones: indexing"), run("clonelens: Restart Server")]);
    await see(".statusbar-item:has(.codicon-check)", "Clones").waitFor();
    assert.equal(readdirSync(join(home, "data/User/globalStorage/clonelens.clonelens")).length, 1);
    await open("payments.py", 4, 7);
    await see(".squiggly-warning").waitFor();
    await quickFix("Accept this copy");
    await see(".view-line", /#\sclonelens:\signore/).waitFor();
    await gone(".squiggly-warning");
  });

  await step("the editor's agents are offered the MCP server", async () => {
    await run("MCP: List Servers");
    await see(".quick-input-list .monaco-list-row", "clonelens").click();
    await see(".quick-input-list .monaco-list-row", "Start Server").click();
    await see(".panel .view-line", /Discovered\s\d\stools/).waitFor();
  });

  await step("a server that cannot start gives one message with a remedy", async () => {
    writeFileSync(join(home, "data/Machine/settings.json"), '{"clonelens.path": "/nowhere/clonelens"}');
    assert.match(await text(".notification-toast", "Could not start"), /clonelens\.path/);
    await see(".statusbar-item:has(.codicon-error)", "Clones").waitFor();
    assert.equal(await page.locator(".notification-toast:has(.codicon-error)").count(), 1);
  });
});
