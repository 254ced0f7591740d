"""Sample functions, and the helpers that tests share."""

import json
import subprocess
import sys

SETTLE = """\
def settle_invoices(invoices, ledger, today):
    settled = []
    for invoice in invoices:
        if invoice.paid or invoice.due_date > today:
            continue
        amount = invoice.total - invoice.credit
        if invoice.customer.is_overdue:
            amount += round(amount * 0.015, 2)
        entry = ledger.post(invoice.account, amount, memo="settlement")
        if entry is None:
            raise RuntimeError(f"could not post {invoice.number}")
        invoice.mark_paid(entry.reference)
        settled.append(invoice.number)
    ledger.commit()
    return settled
"""

SETTLE_RENAMED = (
    SETTLE.replace("settle_invoices", "close_bills").replace("invoice", "bill").replace("amount", "due")
)

SETTLE_EDITED = """\
def pay_bills(bills: list[Bill], book: Ledger, now: date) -> list[str]:
    done: list[str] = []
    for bill in bills:
        if bill.paid or bill.due_date > now:
            continue
        due: float = bill.total - bill.credit
        if bill.customer.is_overdue:
            due += round(due * 0.015, 2)
        posting = book.post(bill.account, due, memo="settlement")
        if posting is None:
            raise RuntimeError(f"could not post {bill.number}")
        logger.info("paid %s", bill.number)
        bill.mark_paid(posting.reference)
        done.append(bill.number)
    book.commit()
    return done
"""

SHORTEST_PATH = """\
def shortest_path(graph, source, target):
    distances = {source: 0}
    frontier = [(0, source)]
    while frontier:
        cost, node = heapq.heappop(frontier)
        if node == target:
            return cost
        if cost > distances.get(node, math.inf):
            continue
        for neighbour, weight in graph[node].items():
            candidate = cost + weight
            if candidate < distances.get(neighbour, math.inf):
                distances[neighbour] = candidate
                heapq.heappush(frontier, (candidate, neighbour))
    return None
"""

PARSE_HEADERS = """\
def parse_headers(stream, limit):
    headers = {}
    name = None
    while line := stream.readline(limit).decode("latin-1").rstrip("\\r\\n"):
        if line[0] in " \\t" and name:
            headers[name] += " " + line.strip()
            continue
        name, separator, value = line.partition(":")
        if not separator:
            raise ValueError("header without a colon: %r" % line)
        name = name.strip().lower()
        headers[name] = value.strip()
    return headers
"""


def write(folder, files):
    """Creates files from a mapping of relative paths to text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def clonelens(*arguments, stdin=None, **options):
    """Runs the real command in the working directory."""
    command = [sys.executable, "-P", "-m", "clonelens", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=300, **options)


def notebook(*sources, language="python", **layout):
    """The text of a notebook's file. A source that begins with `##` is prose."""
    cells = [
        {"cell_type": "markdown" if source.startswith("##") else "code", "source": source.splitlines(True)}
        for source in sources
    ]
    return json.dumps(
        {"cells": cells, "metadata": {"kernelspec": {"language": language}}}, **{"indent": 1} | layout
    )
