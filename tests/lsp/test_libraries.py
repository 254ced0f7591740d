from pathlib import Path

from pygls.uris import to_fs_path

from tests.lsp.driver import span
from tests.support import SETTLE, SETTLE_EDITED, clonelens, write


def test_code_that_only_an_index_holds_is_named_shown_and_compared(start, tmp_path):
    write(tmp_path, {"ledger@2.1/billing.py": f"import os\n{SETTLE}"})
    built = clonelens("index", "build", tmp_path / "ledger@2.1", "--output", tmp_path / "index")
    assert built.returncode == 0, built.stderr
    (tmp_path / "ledger@2.1/billing.py").unlink()

    editor = start({"pay.py": SETTLE_EDITED}, options={"references": ["missing", "../index"]})
    editor.show("pay.py")
    [warning] = editor.pushed("pay.py", 1)
    assert warning["message"].startswith("Edited copy of billing.settle_invoices in ledger@2.1, ")
    assert "missing does not exist" in editor.next("window/showMessage")["message"]
    twin = warning["relatedInformation"][0]["location"]
    text = Path(to_fs_path(twin["uri"])).read_text()
    assert (text, twin["range"]) == (f"import os\n{SETTLE}", span(1, 4, 1, 19))

    editor.show(twin["uri"], text)
    assert "+ logger.info" in str(editor.about("hover", editor.uri("pay.py"), position=span(0, 5)["start"]))
    actions = editor.actions("pay.py", span(0))
    assert "\n-def settle_invoices" in editor.run(actions["Compare with billing.settle_invoices"]["command"])
    [match] = editor.run(actions["Find clones of this function"])["matches"]
    assert match["site"]["library"] == "ledger@2.1"


def test_a_folder_serves_as_a_library_too(start, tmp_path):
    write(tmp_path, {"ledger/billing.py": SETTLE})
    editor = start({"pay.py": SETTLE_EDITED}, options={"references": [str(tmp_path / "ledger")]})
    editor.show("pay.py")
    editor.twins("pay.py", (tmp_path.resolve() / "ledger/billing.py").as_uri())
