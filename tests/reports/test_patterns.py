import pytest

from clonelens.reports.patterns import deliberate_pattern
from tests.reports.samples import function
from tests.support import SETTLE

AWAITING = SETTLE.replace("def ", "async def ").replace("ledger.commit", "await ledger.commit")


@pytest.mark.parametrize(
    ("members", "pattern"),
    [
        ([("a.py", "A.get", SETTLE), ("a.py", "A.aget", AWAITING)], "sync and async twins"),
        ([("a.py", "A._add", SETTLE), ("a.py", "A._aadd", AWAITING)], "sync and async twins"),
        ([("a.py", "Read", SETTLE), ("a.py", "ReadAsync", AWAITING)], "sync and async twins"),
        ([("a.py", "A.get", SETTLE), ("b.py", "AsyncA.get", AWAITING)], "sync and async twins"),
        ([("a.py", "get", SETTLE), ("a.py", "aput", AWAITING)], None),
        ([("a.py", "get", AWAITING), ("b.py", "get", AWAITING)], None),
        ([("a.py", "A.sum", SETTLE), ("a.py", "A.sum", SETTLE)], "variants of one function"),
        ([("os/file_linux.py", "f", SETTLE), ("os/file_win32.py", "f", SETTLE)], "one for each platform"),
        ([("a.py", "getMinSize", SETTLE), ("a.py", "getMaxSize", SETTLE)], "opposite operations"),
        ([("a.py", "settle", SETTLE), ("b.py", "settle", SETTLE)], None),
    ],
)
def test_patterns(members, pattern):
    assert deliberate_pattern([function(path, text, name=name) for path, name, text in members]) == pattern
