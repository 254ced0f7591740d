/** A small project for real editors to work in. */

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const SETTLE = `def settle_invoices(invoices, ledger, today):
    settled = []
    for invoice in invoices:
        if invoice.paid or invoice.due_date > today:
            continue
        amount = invoice.total - invoice.credit
        if invoice.customer.is_overdue:
            amount += round(amount * 0.015, 2)
        entry = ledger.post(invoice.account, amount, memo="settlement")
        if entry is None:
            raise RuntimeError("could not post")
        invoice.mark_paid(entry.reference)
        settled.append(invoice.number)
    ledger.commit()
    return settled
`;

export const PAY = SETTLE.replace("settle_invoices", "pay_bills")
  .replaceAll("invoice", "bill")
  .replace("        bill.mark", '        logger.info("paid %s", bill.number)\n        bill.mark');

export const RETRY = `attempts = 0
while attempts < limit:
    reply = client.send(request, timeout=delay)
    if reply.status < 500 and reply.body:
        metrics.count("sent", reply.size)
        break
    log.warning("retrying after %s", reply.status)
    clock.sleep(min(delay * 2, 30))
    attempts += 1
audit.record(request.id, attempts)
`;

export const TRIM = `function trim(rows, limit) {
  let removed = 0;
  for (const row of rows.slice().reverse()) {
    if (row.isLocked() || row.age() < limit) continue;
    archive.store(row.key(), row.value(), clock.now());
    rows.splice(rows.indexOf(row), 1);
    removed += row.weight() * 2;
  }
  log.info("removed", removed);
  return removed;
}`;

/** Its handler, on line 6, is a copy of `trim`. */
export const BUTTON = `class Flags { static mask = () => ~0 >>> 4 ^ 9 | void 0; }

export const button = (
  <main>
    <h1>Rows</h1>
    <button onClick={${TRIM.replace("function trim(rows, limit)", "(rows, limit) =>")}}>Trim</button>
  </main>
);
`;

/** The text of a notebook's file: a cell of prose, and then these cells of code. */
export function notebookWith(...sources) {
  const code = sources.map((source) => ({ cell_type: "code", metadata: {}, outputs: [], source }));
  const cells = [{ cell_type: "markdown", metadata: {}, source: "# Notes" }, ...code];
  const metadata = { language_info: { name: "python" } };
  return JSON.stringify({ cells, metadata, nbformat: 4, nbformat_minor: 4 }, null, 1);
}

/** A temporary folder with these files. `remove` deletes it. */
export function folderWith(files) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "clonelens-")));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  return { path, remove: () => rmSync(path, { recursive: true, force: true, maxRetries: 5 }) };
}
