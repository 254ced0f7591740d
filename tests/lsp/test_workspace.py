import shutil
import sys
import weakref

import pytest

from clonelens.live.changes import worth_a_look
from clonelens.live.inbox import Inbox, Need
from clonelens.live.messages import Setup
from clonelens.live.watching import plan_watches
from clonelens.live.worker import Worker
from tests.lsp.driver import FILE_EVENTS, PLAIN, server_after
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write


def test_changes_on_disk_are_seen_without_help_from_the_client(start, project, tmp_path):
    editor = start({"a.py": SETTLE, "src/b.py": SETTLE})
    editor.show("a.py")
    editor.twins("a.py", "src/b.py")
    for text, twins in [(SHORTEST_PATH, []), (SETTLE_RENAMED, ["src/b.py"])]:
        (project / "src/draft").write_text(text)
        (project / "src/draft").replace(project / "src/b.py")
        editor.twins("a.py", *twins)
    (project / "src/b.py").rename(project / "src/c.py")
    editor.twins("a.py", "src/c.py")
    (project / "src").rename(project / "lib")
    editor.twins("a.py", "lib/c.py")
    write(project, {"lib/d.py": SETTLE, "new/deep/e.py": SETTLE})
    editor.twins("a.py", "lib/c.py", "lib/d.py", "new/deep/e.py")
    (project / "lib").rename(tmp_path / "away")
    shutil.rmtree(project / "new")
    editor.twins("a.py")
    write(project, {"new/f.py": SETTLE})
    editor.twins("a.py", "new/f.py")
    (project / "new/f.py").unlink()
    editor.twins("a.py")


def test_the_clients_file_events_are_used_where_it_offers_them(start, project):
    editor = start({"a.py": SETTLE, "src/b.py": SETTLE}, FILE_EVENTS)
    [registration] = editor.next("client/registerCapability")["registrations"]
    assert registration["registerOptions"]["watchers"] == [{"globPattern": "**/*"}]
    editor.show("a.py")
    editor.twins("a.py", "src/b.py")
    shutil.rmtree(project / "src")
    editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": editor.uri("src"), "type": 3}]})
    editor.twins("a.py")


def test_reading_is_no_change_and_a_switch_of_branches_is_one(start, project):
    editor = start({"a.py": SETTLE}, options={"views": True})
    editor.request("clonelens/families", {})
    editor.received["clonelens/status"].clear()
    (project / "a.py").read_text()
    editor.request("clonelens/families", {})
    assert editor.received["clonelens/status"] == []

    editor = start({}, FILE_EVENTS, options={"views": True})
    editor.request("clonelens/families", {})
    editor.received["clonelens/status"].clear()
    write(project, files := {f"copy{number}.py": SETTLE for number in range(300)})
    changes = [{"uri": editor.uri(name), "type": 1} for name in files]
    editor.notify("workspace/didChangeWatchedFiles", {"changes": changes})
    assert len(editor.request("clonelens/families", {})["families"][0]["members"]) == 301
    assert len(editor.received["clonelens/status"]) == 1


def test_at_the_watch_limit_it_says_so_and_keeps_working(start, project):
    full = """from watchdog.observers.api import BaseObserver
def refuse(*_, **__): raise OSError(28, "inotify watch limit reached")
BaseObserver.schedule = refuse"""
    editor = start({"a.py": SETTLE, "src/b.py": SETTLE}, command=server_after(full))
    editor.show("a.py")
    editor.twins("a.py", "src/b.py")
    assert [one["message"][:42] for one in editor.received["window/showMessage"]] == [
        "clonelens: Cannot watch all of the workspa"
    ]
    (project / "src/b.py").rename(project / "c.py")
    editor.run({"command": "clonelens.scanWorkspace"})
    editor.twins("a.py", "c.py")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere one watch covers a tree for free")
def test_omitted_folders_are_not_watched(project):
    write(project, dict.fromkeys(["web/node_modules/x/a.js", "web/src/a.js", "lib/x/a.py", ".git/HEAD"], ""))
    watches = plan_watches([str(project)], {str(project / "web/node_modules")})
    assert sorted(watches) == [
        (str(project / name), is_recursive)
        for name, is_recursive in [("", False), ("lib", True), ("web", False), ("web/src", True)]
    ]


def test_only_source_files_rules_and_folders_are_worth_a_look(project):
    write(project, dict.fromkeys(["a.py", "a.log", "clonelens.toml", "out/b.py", "out/.gitignore"], ""))
    names = ["a.py", "clonelens.toml", "gone", "a.log", ".git", "out/b.py", "out/.gitignore"]
    paths = [str(project / name) for name in names]
    assert worth_a_look(paths, lambda folder: folder == str(project)) == paths[:3]


def test_the_settings_file_holds_and_is_reloaded(start, project):
    editor = start({"a.py": SETTLE, "b.py": SETTLE, "c.py": SETTLE, "clonelens.toml": 'exclude = ["b.py"]'})
    editor.show("a.py")
    editor.twins("a.py", "c.py")
    write(project, {"clonelens.toml": "exclud = []"})
    assert "did you mean 'exclude'" in editor.next("window/showMessage")["message"]
    editor.edit("a.py", SETTLE + "\n")
    assert editor.lenses("a.py") == []
    write(project, {"clonelens.toml": ""})
    editor.twins("a.py", "b.py", "c.py")
    write(project, {".gitignore": "c.py"})
    editor.twins("a.py", "b.py")
    assert editor.received["window/showMessage"] == []


@pytest.mark.parametrize(
    ("file", "rule"), [("../clonelens.toml", 'exclude = ["b.py"]'), (".git/info/exclude", "b.py")]
)
def test_rules_that_no_watcher_hears_of_are_seen_too(start, project, file, rule):
    editor = start({"a.py": SETTLE, "b.py": SETTLE, ".git/info/exclude": ""})
    editor.show("a.py")
    editor.twins("a.py", "b.py")
    (project / file).write_text(rule)
    editor.twins("a.py")


def test_a_reload_frees_the_engine_before_it(project):
    write(project, {"a.py": SETTLE})
    inbox = Inbox()
    worker = Worker(inbox, Setup((str(project),), {}), lambda _: None)
    worker.thread.start()
    first = inbox.ask(Need.SCORES, lambda workspace: weakref.ref(workspace.engine)).result(60)
    inbox.reload()
    is_freed = inbox.ask(Need.SCORES, lambda _: first() is None).result(60)
    inbox.close()
    worker.thread.join()
    assert is_freed


def test_evidence_that_comes_and_goes_is_followed(start, project):
    editor = start({"a.py": SETTLE, "b.py": SETTLE, "shop/vendor/c.py": SETTLE})
    editor.show("a.py")
    editor.twins("a.py", "b.py", "shop/vendor/c.py")
    write(project, {"shop/vendor/LICENSE": "MIT"})
    editor.twins("a.py", "b.py")
    write(project, {".gitattributes": "b.py linguist-generated"})
    editor.twins("a.py")


def test_a_server_that_starts_with_bad_settings_recovers(start, project):
    editor = start({"a.py": SETTLE, "b.py": SETTLE, "clonelens.toml": "top-n = ="})
    editor.show("a.py")
    assert "clonelens.toml" in editor.next("window/showMessage")["message"]
    assert editor.lenses("a.py") == []
    (project / "clonelens.toml").unlink()
    editor.twins("a.py", "b.py")


def test_the_editors_settings_apply_at_once(start):
    settings = {"severity": "hint"}
    answers = {"workspace/configuration": lambda _: [settings]}
    editor = start(
        {"a.py": SETTLE, "b.py": SETTLE}, PLAIN | {"workspace": {"configuration": True}}, answers=answers
    )
    editor.show("a.py")
    assert editor.pushed("a.py", 1)[0]["severity"] == 4

    settings |= {"severity": "off", "hover": False}
    editor.notify("workspace/didChangeConfiguration", {"settings": None})
    editor.pushed("a.py", 0)
    assert editor.about("hover", editor.uri("a.py"), position={"line": 0, "character": 5}) is None
    editor.notify("workspace/didChangeConfiguration", {"settings": {"clonelens": {"severity": "loud"}}})
    assert "clonelens.severity" in editor.next("window/showMessage")["message"]
    assert len(editor.lenses("a.py")) == 1


def test_folders_are_read_once_each_under_its_own_settings_and_may_come_and_go(start):
    files = dict.fromkeys(["app/a.py", "app/sub/b.py", "app/sub/old.py", "app/old.py", "lib/c.py"], SETTLE)
    editor = start(files | {"app/sub/clonelens.toml": 'exclude = ["old.py"]'}, folders=["app", "app/sub"])
    editor.show("app/a.py")
    editor.twins("app/a.py", "app/old.py", "app/sub/b.py")
    lib = [{"uri": editor.uri("lib"), "name": "lib"}]
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": lib, "removed": []}})
    editor.twins("app/a.py", "app/old.py", "app/sub/b.py", "lib/c.py")
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": lib}})
    editor.twins("app/a.py", "app/old.py", "app/sub/b.py")


def test_without_a_folder_only_open_files_are_compared(start):
    editor = start({"a.py": SETTLE, "b.py": SETTLE, "c.py": SETTLE}, folders=[])
    editor.show("a.py")
    editor.show("b.py")
    editor.twins("a.py", "b.py")
