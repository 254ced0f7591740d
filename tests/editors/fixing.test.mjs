/** Fixing copies from inside VS Code, in a git checkout. Each step builds on the last. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openCodeServer, ownServer } from "./code_server.mjs";
import { BUTTON, folderWith, PAY, RETRY, SETTLE, TRIM } from "./workspace.mjs";

const REFUND = SETTLE.replace("settle_", "refund_").replaceAll("invoice", "order");
const IMPORTS = "import os\n".repeat(12);
const guarded = (text, name) =>
  text.replace(`        if ${name}.paid`, `        if ${name} is None:\n            continue\n$&`);

test("fixing copies in VS Code", async (session) => {
  const project = folderWith({
    "billing.py": SETTLE,
    "payments.py": PAY,
    "refunds.py": REFUND,
    "mail.py": `import os\n\n${RETRY}`,
    "push.py": "import sys\n\nsize = max(len(sys.argv), 2) ** 3 % 7 or [1][0]\n",
    "trim.js": TRIM,
    "Button.jsx": BUTTON,
  });
  session.after(project.remove);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...words) =>
    execFileSync("git", [...identity, ...words], { cwd: project.path, stdio: "pipe" });
  const read = (name) => readFileSync(join(project.path, name), "utf8");
  const write = (name, text) => writeFileSync(join(project.path, name), text);
  git("init", "--initial-branch=main");
  git("add", ".");
  git("commit", "-m", "Begin");

  const settings = { "diffEditor.useInlineViewWhenSpaceIsLimited": false };
  const { page, close, see, gone, stepsOf, run, open, paste, quickFix, standsAt } = await openCodeServer(
    process.env.CLONELENS_VSIX,
    project.path,
    settings,
    { machine: ownServer() },
  );
  session.after(close);
  const step = stepsOf(session);
  const row = (text) => see(".sidebar .monaco-list-row", text);
  const lens = (text) => see(".codelens-decoration a", new RegExp(text.replaceAll(" ", "\\s")));
  const shownPage = page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  const choose = (button) => see(".notification-toast .monaco-button", button).click();
  async function applyPreview(files) {
    await see(".bulk-edit-panel .monaco-list-row", "None").waitFor();
    await see(".bulk-edit-panel .monaco-button", "Apply").click();
    await see(".notification-toast", `Changed ${files} file`).waitFor();
  }
  async function saved(name, expected) {
    for (let triesLeft = 300; triesLeft && read(name) !== expected; triesLeft--)
      await page.waitForTimeout(100);
    assert.equal(read(name), expected);
  }

  await step("a fix is carried to two copies, undone, and carried again", async () => {
    await open("billing.py", 4);
    await paste("        if invoice is None:\n            continue\n");
    await lens("Apply this change to 2 copies").click();
    await applyPreview(2);
    await gone(".codelens-decoration a", "change");
    await choose("Undo");
    await gone(".tab.dirty", /payments|refunds/);
    await open("billing.py", 1, 6);
    await lens("2 copies don't have").waitFor();
    await quickFix("Apply this change to 2 copies");
    await applyPreview(2);
    await choose("Save");
    await saved("payments.py", guarded(PAY, "bill"));
    await saved("refunds.py", guarded(REFUND, "order"));
    await run("File: Save All");
    await saved("billing.py", guarded(SETTLE, "invoice"));
  });

  await step("the audit names a copy that missed a commit, and mends it", async () => {
    await run("View: Close All Editors");
    write("refunds.py", REFUND);
    git("commit", "-am", "Skip missing invoices");
    await run("clonelens: Audit Copies");
    await row(/refunds\.py:4.*missed fix/).click();
    await standsAt("refunds.py", 4);
    await choose("Mend");
    await applyPreview(1);
    await choose("Save");
    await saved("refunds.py", guarded(REFUND, "order"));
    await see(".sidebar .message", "No likely mistakes").waitFor();
    await see(".sidebar .pane-header", "Audit").click();
  });

  await step("a pasted block gets one squiggle, and a plan", async () => {
    await open("push.py", 4);
    await paste(RETRY);
    await lens("Block at lines 4-13: 1 clone").waitFor();
    await see(".squiggly-warning").waitFor();
    assert.equal(await page.locator(".squiggly-warning").count(), 1);
    await page.keyboard.press("Control+s");
    await lens("Plan the merge").click();
    await shownPage.locator(".template", { hasText: "while attempts" }).waitFor();
    await see(".tab.active:has-text('Merge Plan') .codicon-close").click();
  });

  await step("selected statements are found, and their row follows edits", async () => {
    await open("push.py", 5);
    for (let line = 5; line <= 12; line++) await page.keyboard.press("Shift+ArrowDown");
    await page.keyboard.press("Shift+Alt+d");
    await row(/100%\s+mail\.py:4-11/).waitFor();
    await see(".peekview-actions .codicon-close").click();
    await open("mail.py", 1);
    await paste(IMPORTS);
    await page.keyboard.press("Control+s");
    await row(/100%\s+mail\.py:16-23/).click();
    await standsAt("mail.py", 24);
  });

  await step("a comparison has real line numbers, current text, and ways to the files", async () => {
    await row(/100%\s+mail\.py:16-23/).hover();
    await see(".sidebar .monaco-list-row:hover .codicon-diff").click();
    const side = ".monaco-diff-editor .editor.modified .view-line";
    await see(side, /while\sattempts/).waitFor();
    await page.waitForFunction((lines) => {
      const numbers = [...document.querySelectorAll(`${lines} span span`)];
      return numbers.some((one) => getComputedStyle(one, "::before").content === '"23"');
    }, side);
    write("mail.py", read("mail.py").replace("30", "45"));
    await see(side, "45").click();
    await page.keyboard.press("End");
    await page.keyboard.insertText("  # Seconds");
    await page.keyboard.press("Control+s");
    await saved("mail.py", `${IMPORTS}import os\n\n${RETRY.replace("30))", "45))  # Seconds")}`);
    await see(".editor-actions .codicon-go-to-file").click();
    await standsAt("mail.py", 22);
  });

  await step("a search that finds nothing empties the list", async () => {
    await open("Button.jsx", 1);
    await lens("1 clone").waitFor();
    await run("clonelens: Find Clones");
    await see(".sidebar .message", "Nothing resembles").waitFor();
    await gone(".sidebar .monaco-list-row", "mail.py:16");
  });

  await step("accepting a function in JSX writes no page text", async () => {
    await open("Button.jsx", 6, 25);
    await see(".squiggly-warning").waitFor();
    await quickFix("Accept this copy");
    await see(".view-line", /\{\/\*\sclonelens:\signore-start\s\*\/\}/).waitFor();
    await gone(".squiggly-warning");
    await run("File: Revert File");
  });

  await step("a file that is gone is no copy, although VS Code keeps its text", async () => {
    await run("View: Close All Editors");
    git("commit", "-am", "Retry");
    git("checkout", "-b", "more");
    write("closing.py", SETTLE);
    git("add", ".");
    git("commit", "-m", "Close");
    await row("4 copies").click();
    await row("closing.py:1").click();
    await standsAt("closing.py", 1);
    git("mv", "closing.py", "ending.py");
    await row("ending.py:1").waitFor();
    await gone(".sidebar .monaco-list-row", "closing.py");
    await row("ending.py:1").click();
    await standsAt("ending.py", 1);
    await run("View: Close All Editors");
    git("checkout", "--force", "main");
    await row("3 copies").waitFor();
  });

  await step("the report keeps its place and its column, and follows edits", async () => {
    await run("clonelens: Show Report");
    const place = (name) => shownPage.locator("a.place", { hasText: name }).filter({ visible: true }).last();
    await place("refunds.py").click();
    await standsAt("refunds.py", 1);
    await paste(IMPORTS);
    await see(".tab.dirty", "refunds.py").waitFor();
    const scrolled = () => shownPage.locator("html").evaluate((html) => html.scrollTop);
    await shownPage.locator("html").evaluate((html) => ((html.style.paddingTop = "200vh"), undefined));
    await place("billing.py").click();
    await standsAt("billing.py", 1);
    await place("refunds.py").click();
    await standsAt("refunds.py", 13);
    assert.ok((await scrolled()) > 0);
    assert.equal(await page.locator(".editor-group-container").count(), 2);
  });
});
