import textwrap
from random import Random

import numpy as np
import pytest

from clonelens.core.results import Confidence
from clonelens.engine.engine import Engine
from clonelens.search.alignment import SetOverlap, sets_of
from tests.blocks import RETRY
from tests.engine.reference.corpora import against
from tests.support import SETTLE, SETTLE_EDITED, write

AUDIT_TRAIL = """\
        if ledger.audit_trail is not None:
            stamp = clock.now(timezone.utc).isoformat()
            for auditor in registry.lookup("auditors", region=settings.REGION):
                auditor.notify(stamp, severity=2, channel="finance")
                metrics.increment("audits.sent")
"""

USERS = """\
class UserService {
    User rename(long userId, String userName) {
        User user = userRepository.findUserById(userId).orElseThrow(() -> new UserNotFound(userId));
        if (userName == null || userName.isBlank()) {
            throw new InvalidUser("A user needs a name");
        }
        user.setUserName(userName.trim());
        userEvents.publish(new UserRenamed(user.getUserId()));
        return userRepository.saveUser(user);
    }

    List<UserView> activeUsers(UserFilter userFilter) {
        List<UserView> userViews = new ArrayList<>();
        for (User user : userRepository.findUsers(userFilter)) {
            if (user.isActiveUser() && !userPolicy.hidesUser(user)) {
                userViews.add(userMapper.toUserView(user));
            }
        }
        return userViews;
    }
}
"""

SMALL_METHODS = {
    "a.py": """\
class UserService:
    def get_user(self, user_id):
        user = self.user_repo.find_user(user_id)
        if user is None:
            raise UserNotFound(f"user {user_id} does not exist")
        return user

    def delete_user(self, user_id):
        user = self.get_user(user_id)
        if user.is_admin:
            raise UserError("cannot delete an admin user")
        self.user_repo.remove_user(user)
""",
    "a.ts": """\
export class UserService {
  async getUser(userId: string): Promise<User> {
    const user = await this.userRepo.findUser(userId);
    if (!user) {
      throw new UserNotFound(`User ${userId} not found`);
    }
    return user;
  }
  async listUsers(page: number): Promise<UserDto[]> {
    const users = await this.userRepo.findUsers({ skip: page * 20, take: 20 });
    return users.filter((user) => user.active).map(toUserDto);
  }
}
""",
}

FIVE_LINES = """\
def slug(title):
    words = title.lower().split()
    if not words:
        return None
    return "-".join(words[:8])
"""

# Strangers wrote these two for the same job, and they share only the idiom.
COPY_FILE = """\
class A {
    void %s(File from, File to) throws IOException {
        InputStream in = new FileInputStream(from);
        OutputStream out = new FileOutputStream(to);
        byte[] buffer = new byte[1024];
        int length;
        while ((length = in.read(buffer)) > 0) {
            out.write(buffer, 0, length);
        }
        in.close();
        out.close();
    }
}
"""
SAVE_UPLOAD = """\
class B {
    void store(Upload upload, String name) throws IOException {
        File target = new File(uploadFolder, name);
        target.getParentFile().mkdirs();
        OutputStream sink = new BufferedOutputStream(new FileOutputStream(target));
        InputStream source = upload.openStream();
        byte[] chunk = new byte[CHUNK];
        int count;
        while ((count = source.read(chunk)) != -1) {
            sink.write(chunk, 0, count);
        }
        sink.flush();
        sink.close();
        log.info("stored " + name);
    }
}
"""


def pairs(*roots, **flags):
    with Engine(roots or ["."], {"blocks": False, **flags}) as engine:
        engine.load()
        return engine.pairs()


@pytest.mark.parametrize("above", ["        amount = ", "        entry = ", "        settled.append"])
def test_a_copy_with_one_inserted_block_is_likely(project, above):
    extended = SETTLE.replace(above, AUDIT_TRAIL + above).replace("invoice", "bill")
    write(project, {"a.py": SETTLE, "b.py": extended})
    assert [pair.confidence for pair in pairs()] == [Confidence.LIKELY]


def test_a_class_whose_every_name_is_about_another_thing_is_likely(project):
    write(project, {"A.java": USERS, "B.java": USERS.replace("User", "Customer").replace("user", "customer")})
    assert [pair.confidence for pair in pairs()] == [Confidence.LIKELY] * 2


@pytest.mark.parametrize("name", SMALL_METHODS)
def test_such_a_class_of_small_methods_is_one_likely_block(project, name):
    text, (stem, _, suffix) = SMALL_METHODS[name], name.partition(".")
    twin = f"{stem}2.{suffix}"
    write(project, {name: text, twin: text.replace("User", "Customer").replace("user", "customer")})
    with Engine(["."]) as engine:
        engine.load()
        (family,) = engine.families()
        totals = engine.scan().totals
        [(block, [pair])] = engine.twins([str(project / twin)])
    assert (family.confidence, len(family.members)) == (Confidence.LIKELY, 2)
    assert block.name == "CustomerService"
    assert 0 < totals.copied_lines <= totals.compared_lines
    assert {block, pair.b} == set(family.members)
    assert (block.kind, block.start_line, block.end_line) == (
        "block",
        2,
        text.count("\n") - text.endswith("}\n"),
    )


@pytest.mark.parametrize(
    "change", [("findUser", "lockAccount"), ("  async list", "  // clonelens: ignore\n  async list")]
)
def test_a_class_with_other_work_or_an_accepted_method_is_no_such_block(project, change):
    text = SMALL_METHODS["a.ts"]
    write(
        project, {"a.ts": text, "b.ts": text.replace(*change).replace("User", "Team").replace("user", "team")}
    )
    assert not pairs(blocks=True)


def about(subject):
    return SMALL_METHODS["a.py"].replace("User", subject.title()).replace("user", subject)


@pytest.mark.parametrize(
    "between",
    [
        about("team").replace("    def delete", "    # clonelens: ignore\n    def delete"),
        about("team").replace("find_team", "lock_account").replace("is_admin", "has_debts"),
    ],
    ids=["accepted", "other work"],
)
def test_scan_editor_and_find_see_such_a_class_past_another_of_its_size(project, between):
    write(project, {"a.py": about("user"), "b.py": between, "c.py": about("order")})
    with Engine(["."], {"profile": "fast"}) as engine:
        engine.load()
        [family] = engine.families(likely_only=True)
        [(block, [pair])] = engine.twins([str(project / "a.py")], likely_only=True)
        found = engine.find(engine.locate(block.path, block.start_line, block.end_line))
    assert [one.name for one in family.members] == ["UserService", "OrderService"]
    assert (block, pair.b) == family.members
    assert (found[0].b, found[0].confidence) == (pair.b, Confidence.LIKELY)


def test_many_such_classes_are_joined_by_as_many_pairs(project):
    write(project, {f"{name}.py": about(name) for name in ("user", "order", "team", "ticket", "invoice")})
    assert len([pair for pair in pairs(blocks=True) if pair.a.kind == "block"]) == 4


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        (FIVE_LINES, Confidence.LIKELY),
        (FIVE_LINES.replace("\n", "\r\n"), Confidence.LIKELY),
        (FIVE_LINES.replace(":\n        return", ": return"), Confidence.POSSIBLE),
        (FIVE_LINES.replace(":\n        return None", ": return None\n    # Short.\n"), Confidence.POSSIBLE),
    ],
)
def test_a_small_identical_function_is_likely_from_five_real_lines(project, text, confidence):
    write(project, {"a.py": text, "b.py": text})
    assert [(pair.a.size < 40, pair.confidence) for pair in pairs()] == [(True, confidence)]


def test_shorter_spellings_of_a_small_function_do_not_hide_its_copies(project):
    packed = FIVE_LINES.replace(":\n        return", ": return")
    write(project, {"a.py": packed, "b.py": packed, "c.py": FIVE_LINES, "d.py": FIVE_LINES})
    assert {pair.confidence for pair in pairs()} == {Confidence.LIKELY}


def test_lines_that_only_close_something_are_not_real(project):
    step = "if row.open? then add(row.net, row.tax, 1, 2)"
    ruby = f"def total(rows)\n  rows.each do |row|\n    {step}\n    end\n  end\nend\n"
    write(project, {"a.rb": ruby, "b.rb": ruby})
    assert [pair.confidence for pair in pairs()] == [Confidence.POSSIBLE]


def test_a_faint_pair_is_reported_against_a_reference_or_on_request_only(project):
    write(project, {"app/A.java": COPY_FILE % "copy", "library/B.java": SAVE_UPLOAD})
    assert not pairs()
    (asked_for,) = pairs(min_score=0.6)
    with against("app", "library") as (_, reference):
        functions = [pair for pair in reference.pairs() if pair.a.kind == "function"]
    assert [(pair.score, pair.confidence) for pair in functions] == [(asked_for.score, Confidence.POSSIBLE)]


def test_in_a_reference_a_namesake_ranks_above_its_sibling_and_keeps_its_confidence(project):
    write(project, {"app/A.java": COPY_FILE % "store", "library/B.java": SAVE_UPLOAD})
    write(project, {"library/A.java": SAVE_UPLOAD.replace("store(", "keep(")})
    with against("app", "library") as (_, reference):
        namesake, sibling = (pair for pair in reference.pairs() if pair.a.kind == "function")
    assert (namesake.b.name, sibling.b.name) == ("B.store", "B.keep")
    assert namesake.score > sibling.score
    assert namesake.confidence is sibling.confidence


def test_find_gives_a_namesake_in_a_reference_the_score_of_a_scan(project):
    write(project, {"app/A.java": COPY_FILE % "store", "library/B.java": SAVE_UPLOAD})
    with against("app", "library", profile="fast", blocks=False) as (_, reference):
        [pair] = reference.pairs()
        assert [one.score for one in reference.find(pair.a)] == [pair.score]


@pytest.mark.parametrize(("name", "kind"), [("settle_invoices", "function"), ("close_books", "block")])
def test_in_a_reference_a_namesake_stands_for_the_block_that_it_shares(project, name, kind):
    extended = SETTLE.replace("    ledger.commit()\n", textwrap.indent(RETRY * 2, "    "))
    write(project, {"app/a.py": extended.replace("settle_invoices", name), "library/b.py": SETTLE})
    with against("app", "library") as (_, reference):
        assert [(pair.a.kind, pair.confidence) for pair in reference.pairs()] == [(kind, Confidence.LIKELY)]


def test_a_small_function_with_other_variables_is_likely(project):
    text = FIVE_LINES.replace("    if not", "    words = [word for word in words if word]\n    if not")
    write(project, {"a.py": text, "b.py": text.replace("word", "part").replace("title", "name")})
    assert [(40 <= pair.a.size < 50, pair.confidence) for pair in pairs()] == [(True, Confidence.LIKELY)]


def test_a_name_has_no_say_within_a_workspace(project):
    write(project, {"a/a.py": SETTLE, "a/b.py": SETTLE_EDITED})
    write(project, {"b/a.py": SETTLE, "b/b.py": SETTLE_EDITED.replace("pay_bills", "settle_invoices")})
    assert pairs("a")[0].score == pairs("b")[0].score


@pytest.mark.parametrize("size", [0, 3, 40, 400, 2000])
def test_sets_of_bits_count_nearly_right_and_always_see_a_subset(size):
    random = Random(size)
    values = [random.getrandbits(32) for _ in range(2 * size)]
    sets = [values[:size], values[size // 2 : size // 2 + size], values]
    owners = np.repeat(np.arange(3, dtype=np.uint32), [len(one) for one in sets])
    hashes = np.array([value for one in sets for value in one], np.uint32)
    found = SetOverlap(sets_of(hashes, owners, 3), np.array([0, 0]), np.array([1, 2]))
    assert found.shared[0] == pytest.approx(size - size // 2, rel=0.1, abs=0.1)
    assert found.shared[1] == pytest.approx(found.fewer[1])
