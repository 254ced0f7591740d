"""Copies that are about different things, such as posts and comments."""

from tests.audit.samples import changed, lacking

POST = """async function updatePost(user, id, fields) {
  const post = await db.posts.find(id);
  const before = snapshot(post, user.locale);
  Object.assign(post, pick(fields, user.rights));
  post.editedAt = clock.now();
  await db.posts.save(post);
  events.publish(user.id, before, post);
  return present(post);
}
"""
COMMENT = POST.replace("post", "comment").replace("Post", "Comment")
FOUND = "  const before"


def guarded(text, statement):
    return changed(text, FOUND, f"  if (!post) {{\n    {statement}\n  }}\n{FOUND}")


def test_a_patch_speaks_of_the_twins_own_thing(repository):
    new = guarded(POST, '// The post may be gone.\n    throw new Error("Post was not found");')
    repository.apply(lacking(repository, "js", POST, new, twin=COMMENT)["twin"]["patch"])
    assert repository.read("twin.js") == new.replace("post", "comment").replace("Post", "Comment")


def test_a_key_gets_the_twins_noun_only_where_its_file_has_that_key(repository):
    new, known = guarded(POST, 'throw new Error("post.missing");'), 'const KEYS = ["comment.missing"];\n'
    found = lacking(repository, "js", POST, new, plain=COMMENT, known=known + COMMENT)
    assert found["plain"]["patch"] is None
    assert 'throw new Error("comment.missing");' in found["known"]["patch"]


def test_a_copys_own_name_bears_out_a_missed_rename(repository):
    repository.commit({"a.js": POST, "b.js": changed(COMMENT, "comments.save", "posts.save")})
    [finding] = repository.findings()
    assert (finding["path"], finding["problem"]) == ("b.js", "missed-rename")
    repository.apply(finding["patch"])
    assert repository.read("b.js") == COMMENT


def test_a_variable_that_php_never_sets_is_a_missed_rename(repository):
    post = """<?php
function publish($id, $user) {
    $post = find_record($id, $user->team);
    $post->state = next_state($user->rights, "published");
    record_event($user->id, $id, time());
    flush_cache($user->team, $id);
    return render($post->title, $user->locale);
}
"""
    page = changed(post.replace("$post", "$page"), "$page->title", "$post->title")
    repository.commit({"a.php": post, "b.php": page})
    assert repository.likely() == ["b.php:missed-rename"]


def test_a_member_gets_the_twins_noun_only_where_the_same_object_has_it(repository):
    head, used = 'import http from "http";\n', 'http.post("/started");\n'
    new = changed(POST, FOUND, f"  await http.post(user.hook, db.posts.size);\n{FOUND}")
    found = lacking(
        repository, "js", head + POST, head + new, plain=head + COMMENT, used=head + used + COMMENT
    )
    assert found["plain"]["patch"] is None
    assert "+  await http.post(user.hook, db.comments.size);" in found["used"]["patch"]


def test_a_part_of_a_longer_name_is_no_counterpart(repository):
    head = 'import { checkPost } from "./checks";\n'
    new = changed(POST, FOUND, f"  checkPost(post);\n{FOUND}")
    twins = {name: head.replace("Post", name) + COMMENT for name in ("Comment", "Comments")}
    found = lacking(repository, "js", head + POST, head + new, **twins)
    assert "+  checkComment(comment);" in found["Comment"]["patch"]
    assert found["Comments"]["patch"] is None


def test_a_variable_is_no_counterpart_of_a_string(repository):
    new = changed(POST, FOUND, f'  events.publish(user.id, "post");\n{FOUND}')
    assert lacking(repository, "js", POST, new, twin=COMMENT)["twin"]["patch"] is None


def test_a_copy_that_deals_with_both_things_has_missed_no_rename(repository):
    both = changed(COMMENT, "comments.save(comment)", "posts.save(comment.post)")
    repository.commit({"a.js": POST, "b.js": both})
    assert not repository.findings()
