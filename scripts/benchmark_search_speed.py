"""Times searches after a scan, on the command line and over MCP, and prints a Markdown table.

    python scripts/benchmark_search_speed.py PROJECT...

MiniLM must be on the machine. Every query is new, so no vector of an earlier one is reused.
"""

import argparse
import asyncio
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters

from clonelens.evaluation.render import markdown_table
from measuring import CLONELENS, cost_of

QUERIES = (
    "parse a duration",
    "resize an image and keep its aspect ratio",
    "read a configuration file",
    "escape special characters in a string",
    "split a list into chunks of equal size",
    "compute the hash of some bytes",
    "check whether a path is inside a folder",
    "convert a number to text",
)


async def over_mcp(project: Path) -> list[float]:
    server = StdioServerParameters(
        command=CLONELENS[0], args=[*CLONELENS[1:], "mcp"], env=dict(os.environ), cwd=project
    )
    seconds = []
    async with Client(server) as client:
        for query in QUERIES[2:]:
            started = time.perf_counter()
            if (result := await client.call_tool("search", {"query": query})).is_error:
                raise SystemExit(str(result.content))
            seconds.append(time.perf_counter() - started)
    return seconds


def row(project: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CLONELENS_CACHE_DIR"] = cache
        cost_of([*CLONELENS, "scan"], project)
        costs = [cost_of([*CLONELENS, "search", query, "--path", "."], project) for query in QUERIES[:2]]
        first, *later = asyncio.run(over_mcp(project))
    commands = (f"{cost.wall:.2f} s ({cost.cpu:.2f} of processor)" for cost in costs)
    return [project.name, *commands, f"{first:.2f} s", f"{median(later):.2f} s", f"{max(later):.2f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", type=Path)
    heading = ["Project", "First search", "Second", "MCP: first call", "later: median", "slowest"]
    print(markdown_table([heading, *map(row, parser.parse_args().projects)]))


if __name__ == "__main__":
    main()
