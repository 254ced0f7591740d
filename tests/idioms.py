"""Lines that a whole project shares, and two pieces of code that are made of them."""

from tests.blocks import HOSTS, inside

STEPS = [
    "session = store.open(request.tenant, timeout=limit)\n",
    "account = session.accounts.find(request.user, locked=True)\n",
    "if not account.allows(request.action, request.target):\n    raise Denied(request.user, request.verb)\n",
    "session.journal.append(account.id, request.action, clock.now())\n",
    "reply = Reply(account.locale, request.accepts(default))\n",
]
OPENING = "".join(STEPS)
OTHER_OPENING = "".join([*STEPS[:3], "account.touch()\n", *STEPS[3:]]).replace("timeout=limit", "wait=0")


def handlers(count=8):
    """Each has the same steps, with work of its own after every one."""

    def work(one, step):
        return (
            f"kept = job_{one}_{step}(kept)\nsend_{one}_{step}(kept.part_{one}, kept.rest_{step} * {one})\n"
        )

    return {
        f"handler_{one}.py": "".join(text + work(one, step) for step, text in enumerate(STEPS))
        for one in range(count)
    }


def as_blocks():
    return {"a.py": inside(HOSTS[0], OPENING), "b.py": inside(HOSTS[1], OTHER_OPENING)}


def as_functions():
    head = "def {}(request, limit):\n    pass\n"
    texts = {"a": OPENING, "b": OTHER_OPENING}
    return {f"{name}.py": inside(head.format(name), text) for name, text in texts.items()}
