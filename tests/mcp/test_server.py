"""A real server process, driven by the SDK's client."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

from clonelens.mcp.server import bounded
from tests.encoders.test_download import hub  # noqa: F401
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write
from tests.utilities import NET, RETRY_AFRESH, UTILITIES

pytestmark = pytest.mark.anyio
COMMAND = [sys.executable, "-P", "-m", "clonelens", "mcp"]
FAST = ("--profile", "fast")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def files(project):
    write(project, UTILITIES | {"billing.py": SETTLE, "graph.py": SHORTEST_PATH})


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, is_error=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        [content] = result.content
        assert result.is_error == is_error, content.text
        return content.text


@asynccontextmanager
async def connected(*arguments, cwd=None, mode="auto"):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], *map(str, arguments)], env=dict(os.environ), cwd=cwd
    )
    async with Client(server, read_timeout_seconds=120, mode=mode) as client:
        yield Agent(client)


def commit():
    for command in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], check=True)


async def test_each_tool_answers_and_writes_nothing(project):
    commit()
    write(project, {"pay.py": SETTLE_EDITED, "jobs.py": RETRY_AFRESH})
    before = sorted(project.rglob("*"))
    async with connected(*FAST) as agent:
        tools = (await agent.client.list_tools()).tools
        assert {tool.name for tool in tools} >= {"search", "find", "check", "scan"}
        assert all(tool.annotations.read_only_hint and "Call this" in tool.description for tool in tools)

        assert (await agent("search", query="slug for a url", limit=1)).splitlines() == [
            "1 match.",
            "",
            "1. util/text.py:4  slugify",
            "   def slugify(title)",
            "   Turn a title into a lowercase slug for a URL.",
        ]
        copies = await agent("find", location="billing.py:3")
        assert "1. pay.py:1  pay_bills  likely copy" in copies and "+ logger.info" in copies
        assert "1. graph.py:1  shortest_path  likely copy: identical" in await agent(
            "find", code=SHORTEST_PATH
        )
        assert "1. util/net.py:4  call_with_backoff" in await agent("find", location="jobs.py:1")

        verdict = await agent("check")
        assert verdict.startswith("Failed: 1 new copy since HEAD.") and verdict.count("Failed") == 1
        assert "pay.py:1: new copy" in verdict
        assert "call_with_backoff at util/net.py:4 may already do the job of retry" in verdict

        assert "   billing.py:1  settle_invoices\n   pay.py:1  pay_bills" in await agent("scan")
        assert "billing.py" not in await agent("scan", path="util")
        plan = await agent("explain", location="pay.py:3")
        assert plan.startswith("Merging both copies") and "A: 1 of 2" in plan
    assert sorted(project.rglob("*")) == before


async def test_find_takes_what_agents_give_it(project):
    write(project, {"pay.py": SETTLE_EDITED})
    async with connected(*FAST) as agent:
        last = len(SETTLE.splitlines())
        assert "pay.py" in await agent("find", location=f"billing.py:2-{last}")
        assert "1. graph.py:1" in await agent("find", code=SHORTEST_PATH, language="py")
        for language in ("ts", "c++", "Python"):
            assert (await agent("find", code="x = 1;", language=language)).startswith("No copies")
        answer = await agent("find", code="SELECT name FROM users")
        assert answer.startswith("No copies") and answer.endswith("call `search`.")


async def test_audit_keeps_to_the_workspace(project):
    write(project, {"app/a.py": SETTLE, "app/b.py": SETTLE_RENAMED})
    commit()
    write(project, {"app/a.py": SETTLE.replace("> today", ">= today")})
    write(project, {"billing.py": SETTLE.replace("is None", "is None or secret")})
    commit()
    async with connected("app", *FAST) as agent:
        answer = await agent("audit")
        assert answer.startswith("1 likely mistake in copies") and "secret" not in answer
        assert (
            "app/b.py:4: missed fix" in answer and "+     if bill.paid or bill.due_date >= today:" in answer
        )
        assert (await agent("audit", since="HEAD")).startswith("No likely mistakes")
        assert "unknown git ref" in await agent("audit", since="v9", is_error=True)


async def test_it_sees_the_disk_as_it_is(project):
    async with connected(*FAST, mode="legacy") as agent:
        ask = lambda: agent("search", query="parse http headers")  # noqa: E731
        assert "parse_headers" not in await ask()
        write(project, {"new/deep/http.py": PARSE_HEADERS})
        assert "new/deep/http.py:1  parse_headers" in await ask()
        write(project, {"new/deep/http.py": PARSE_HEADERS.replace("parse_", "carve_")})
        assert "carve_headers" in await ask()
        (project / "new").rename(project / "moved")
        assert "moved/deep/http.py" in (answer := await ask()) and "new/" not in answer
        write(project, {".gitignore": "moved/\n"})
        assert "carve_headers" not in await ask()
        write(project, {"clonelens.toml": "top-n = ["})
        assert "clonelens.toml" in await agent("search", query="headers", is_error=True)
        write(project, {"clonelens.toml": "", ".gitignore": ""})
        assert "carve_headers" in await ask()
        (project / "moved/deep/http.py").unlink()
        assert "carve_headers" not in await ask()


async def test_bad_arguments_get_a_sentence_and_the_server_goes_on(project):
    async with connected(*FAST) as agent:
        assert "needs a git repository" in await agent("check", is_error=True)
        commit()
        for tool, arguments, message in [
            ("search", {}, "query"),
            ("search", {"query": " ?! "}, "give some words"),
            ("search", {"query": "slug", "limit": 0}, "limit"),
            ("search", {"query": "slug " * 9999}, "query"),
            ("find", {}, "either code or location"),
            ("find", {"code": SETTLE, "location": "billing.py:1"}, "either code or location"),
            ("find", {"location": "billing.py"}, "expected FILE:LINE"),
            ("find", {"location": "missing.py:1"}, "no such file"),
            ("find", {"location": "util/text.py:1"}, "the nearest is slugify"),
            ("find", {"code": SETTLE, "language": "klingon"}, "unknown language"),
            ("find", {"code": SETTLE, "language": "typescrip"}, "try typescript"),
            ("find", {"location": "billing.py:5-2"}, "end before they begin"),
            ("search", {"query": "slug", "path": "util"}, "takes query, limit, and no 'path'"),
            ("check", {"base": "no-such-branch"}, "no-such-branch"),
            ("check", {"base": "--output=written"}, "--output=written"),
            ("scan", {"path": "missing"}, "no such file"),
            ("explain", {"location": "graph.py:1"}, "no family at graph.py:1"),
            ("rewrite", {}, "rewrite"),
        ]:
            answer = await agent(tool, is_error=True, **arguments)
            assert message in answer and len(answer) < 200 and "\n" not in answer
        assert (await agent("check")).startswith("Passed") and not (project / "written").exists()


async def test_it_reads_only_the_workspace_and_its_libraries(project):
    write(project, {"app [1]/main.py": PARSE_HEADERS})
    write(project.parent, {"library/net.py": NET})
    workspace = project / "app [1]"
    (workspace / "link.py").symlink_to(project / "billing.py")
    commit()
    write(workspace, {"pay.py": SETTLE_RENAMED, "again.py": PARSE_HEADERS})
    async with connected(*FAST, workspace, "--against", "../library", cwd=project) as agent:
        for location in ("billing.py:1", "missing.py:1", "app [1]/link.py:1", "app [1]/../graph.py:1"):
            assert "outside the workspace" in await agent("find", location=location, is_error=True)
        assert "outside the workspace" in await agent("find", location="billing.py:2-5", is_error=True)
        for tool, path in (("scan", "util"), ("scan", "../library"), ("audit", "../library")):
            assert "outside the workspace" in await agent(tool, path=path, is_error=True)
        assert "billing" not in await agent("find", code=SETTLE)
        verdict = await agent("check")
        assert "again.py:1: new copy" in verdict and "settle_invoices" not in verdict
        assert "1. ../library/net.py:4" in await agent("search", query="try again with backoff")
        assert "1. ../library/net.py:4" in await agent("find", code=RETRY_AFRESH)


async def test_paths_start_at_the_workspace_wherever_the_client_starts_it(project):
    async with connected(*FAST, project, cwd="/") as agent:
        assert "1. util/net.py:4" in await agent("search", query="backoff")
        assert "of slugify" in await agent("find", location="util/text.py:5")


async def test_a_cancelled_call_leaves_the_server_usable(project):
    commit()
    write(project, {f"many/{n}.py": SETTLE.replace("0.015", str(n)) for n in range(150)})
    async with connected(*FAST) as agent:
        calls = [asyncio.ensure_future(agent(tool)) for tool in ("scan", "check")]
        await agent.client.list_tools()
        assert all(call.cancel() for call in calls)
        await asyncio.wait(calls)
        assert "slugify" in await agent("search", query="slug")
        assert "and 146 more" in await agent("scan")
        verdict = await agent("check")
        assert verdict.startswith("Failed: 150 new copies") and len(verdict) < 8100
        assert verdict.endswith("more lines.")


async def test_without_the_model_it_answers_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    async with connected() as agent:
        for answer in (await agent("search", query="backoff"), await agent("find", code=RETRY_AFRESH)):
            assert "1. util/net.py:4" in answer and "built-in encoder only" in answer


async def test_the_model_is_used_once_it_has_come(hub):  # noqa: F811
    async with connected("--device", "cpu") as agent, asyncio.timeout(120):
        while "built-in encoder only" in await agent("search", query="settle invoices"):
            await asyncio.sleep(0.1)


def test_it_ends_with_its_client_even_in_the_middle_of_a_call(project):
    write(project, {f"many/{n}.py": SETTLE.replace("0.015", str(n)) for n in range(150)})
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "", "version": ""},
    }
    with subprocess.Popen([*COMMAND, *FAST], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            server.stdin.flush()

        send(id=1, method="initialize", params=greeting)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "clonelens"
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "search", "arguments": {"query": "slug"}})
        assert "slugify" in server.stdout.readline().decode()
        parsers = psutil.Process(server.pid).children()
        send(id=3, method="tools/call", params={"name": "scan", "arguments": {}})
        server.stdin.close()
        assert server.wait(60) == 0 and parsers
    deadline = time.monotonic() + 60
    while any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in parsers):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_answer_is_bounded_in_width_and_length():
    lines = bounded("\n".join(["x" * 5000] * 100)).split("\n")
    assert (len(lines), len(lines[0]), lines[-1]) == (20, 400, "... and 81 more lines.")


@pytest.mark.parametrize("arguments", ["scan", "search slug --profile fast", "mcp --help", "completion bash"])
def test_no_other_command_imports_the_sdk(arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:-1], *arguments.split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "clonelens.cli.main" in imported and "pydantic" not in imported and " mcp" not in imported
    assert arguments != "scan" or "search.words" not in imported
