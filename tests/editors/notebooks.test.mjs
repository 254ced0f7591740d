/** Notebooks and components in VS Code. Each step builds on the last. */

import { test } from "node:test";
import { openCodeServer, ownServer } from "./code_server.mjs";
import { folderWith, notebookWith, PAY, SETTLE } from "./workspace.mjs";

const COMPONENT = `<template><p>{{ total }}</p></template>
<script setup lang="ts">
function total(rows: Row[], rate: number) {
  let sum = 0;
  for (const row of rows) {
    if (row.isVoid || row.quantity <= 0) continue;
    sum += row.price * row.quantity - (row.discount ?? 0);
    audit.note(row.id, sum);
  }
  return Math.round(sum * (1 + rate) * 100) / 100;
}
</script>
`;

test("VS Code's notebook editor", async (session) => {
  const project = folderWith({
    "billing.ipynb": notebookWith("import ledger", "x = 1", `%time y = 2\n${SETTLE}`),
    "paying.ipynb": notebookWith("!pip install ledger", "rate = 3\n"),
    "Cart.vue": COMPONENT,
    "Order.vue": COMPONENT,
  });
  const vsix = process.env.CLONELENS_VSIX;
  const { page, close, see, run, open, paste } = await openCodeServer(
    vsix,
    project.path,
    {},
    { machine: ownServer() },
  );
  session.after(close);
  session.after(project.remove);
  const cell = (text) => see(".notebookOverlay .cell-editor-container", text);
  /** The line of a cell that the warning underlines. */
  const underlined = (wanted) =>
    page.waitForFunction((text) => {
      const top = document.querySelector(".notebookOverlay .squiggly-warning")?.getBoundingClientRect().top;
      const isAbove = (line) => Math.abs(line.getBoundingClientRect().top - top) < 8;
      return [...document.querySelectorAll(".view-line")].some(
        (one) => isAbove(one) && one.innerText.includes(text),
      );
    }, wanted);

  try {
    await see(".statusbar-item:has(.codicon-check)", "Clones").waitFor({ timeout: 240_000 });
    await see(".explorer-item", "paying.ipynb").dblclick();
    await cell(/rate\s=\s3/).click();
    await page.keyboard.press("Control+End");
    await paste(PAY);
    await underlined("pay_bills");

    await page.keyboard.press("Control+Home");
    await paste("limit = 4\n\n");
    await see(".view-line", /limit\s=\s4/).waitFor();
    await run("Notebook: Insert Code Cell Above");
    await run("View: Focus Problems");
    await see(
      ".markers-panel .monaco-list-row",
      /settle_invoices \(billing\.ipynb, cell 4\).*Ln 4/,
    ).waitFor();
    await underlined("pay_bills");
    await see(".codelens-decoration a", /1\sclone/).waitFor();

    await run("clonelens: Scan Workspace");
    await see(".sidebar .monaco-list-row", "settle_invoices").click();
    await see(".sidebar .monaco-list-row[aria-level='2']", "billing.ipynb, cell 4").click();
    await see(".tab.active", "billing.ipynb").waitFor();
    await see(".statusbar-item", "Cell 4 of 4").waitFor();
    await see(".notebookOverlay .monaco-editor.focused", "settle_invoices").waitFor();
    await see(".markers-panel .monaco-list-row", /pay_bills \(paying\.ipynb, cell 4\).*Ln 2/).waitFor();
    await page.screenshot({ path: `${vsix}.notebook.png` });

    await run("clonelens: Compare with Clone");
    await see(".tab.active", "pay_bills ↔ settle_invoices").waitFor();
    await see(".monaco-diff-editor", /def\spay_bills/).waitFor();

    await open("Order.vue", 3);
    await see(".editor-instance .codelens-decoration a", /1\sclone,\s100%/).waitFor();
  } catch (error) {
    await page.screenshot({ path: `${vsix}.failure.png` });
    throw error;
  }
});
