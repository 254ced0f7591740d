"""One function in several languages, as a template of the parts that tests edit."""

PARTS = {
    "name": "settle",
    "sum": "total",
    "rate": "2",
    "guard": "retry",
    "source": "random",
    "field": "width",
    "test": ">",
    "extra": "",
    "clause": "",
}
_BRACES = """
    {declare} {sum} = open(rows, {source}.choice(rows));
    for ({declare} row {within} rows) {{
        if (row.amount {test} limit && !row.hidden) {{
            {sum} += row.amount * {field} - discount(row.customer, "strict");
            audit.record(row.number, {sum});
        }}
    }}
    {extra}
    ledger.close({sum}, rows.length);
    return round({sum} * 100) / 100;
"""
TEMPLATES = {
    "py": """@{guard}
def {name}(rows, limit={rate}):
    {sum} = open(rows, {source}.choice(rows))
    for row in rows:
        if row.amount {test} limit and not row.hidden:
            {sum} += row.amount * {field} - discount(row.customer, "strict")
            audit.record(row.number, {sum})
    {extra}
    ledger.close({sum}, rows.length)
    return round({sum} * 100) / 100
""",
    "java": "class A {{\n  @{guard}({rate})\n  int {name}(Rows rows, int limit) {clause} {{"
    + _BRACES.replace("{declare}", "var").replace("{within}", ":")
    + "  }}\n}}\n",
    "ts": "class A {{\n  @{guard}\n  {name}(rows: Row[], limit = {rate}) {{"
    + _BRACES.replace("{declare}", "let").replace("{within}", "of")
    + "  }}\n}}\n",
}
# Each changes what the code does.
FIXES = {
    "rate": "3",
    "guard": "cached",
    "source": "secrets",
    "field": "height",
    "test": ">=",
    "extra": "ledger.flush(force);",
}
UPKEEP = {"name": "close", "sum": "due", "clause": "throws IOException"}


def written(extension, **parts):
    return TEMPLATES[extension].format(**PARTS | parts)
