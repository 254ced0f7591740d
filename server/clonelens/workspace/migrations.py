"""Tells database migrations, which are frozen on purpose, from the code that runs them.

A migration shows two of three signs: its folder, a version in its name, and a framework's words.
"""

import os
import re
from enum import Enum, auto
from functools import lru_cache

from clonelens.core.files import peek

MIGRATION = "migration"

_HEAD_BYTES = 4096
_NEAR = 3  # How many folders above a file count: `migrations/postgres/0001_init/up.sql`.

_FOLDER = re.compile(r"(?i:(.*[-_.])?(migrations?|migrate)|migrations_\w+|alembic|evolutions)|\w+Migrations")
_SQL_FOLDER = re.compile(r"(?i:sql|db|database|schemas?|changelogs?|changesets?|drizzle|upgrades?|patches)")
_VERSIONED_FILE = re.compile(
    r"""[VvUB]?\d+[-_.] | R__ | \d{8}                       # 0001_initial, V1_2__users, 20240101T1200
      | (?:m|M|Version|Migration)_?\d{4}                    # Yii, SeaORM, Doctrine, MikroORM
      | (?=[a-f]*\d)[0-9a-f]{12}[-_.]                       # Alembic
      | \w+?(?:\d{13}|ModelSnapshot)\. | [^.]+\.(?:up|down)\.""",
    re.X,
)
# Not `v2_api`, `v1.2` or `401k`: those name an interface, a release or a subject.
_VERSIONED_FOLDER = re.compile(r"\d{3,}|\d{8}.*|\d+[-_].+|V\d[\d._]*__.+")
# Flyway's names, and those of golang-migrate and its kin, mean nothing else.
_UNMISTAKABLE = re.compile(r"[VU]\d+([._]\d+)*__\w.*|\d+[-_].*\.(up|down)\.\w+|\d{13,14}[-_].*\.sql")
# How a line starts in a migration of each framework.
_FRAMEWORK = rb"""(?x)\n(?:
    class\ Migration\((?:migrations\.|Schema|Data)Migration\)                               # Django
  | down_revision\b[^=\n]*=                                                                 # Alembic
  | class\ [\w:]+\ <\ ActiveRecord::Migration\b | Sequel\.migration\b
  | (?:export\ )?(?:default\ )?class\ \w+\ implements\ MigrationInterface\b                 # TypeORM
  | (?:return\ new\ class(?:\(\))?|(?:final\ )?class\ \w+)\ extends\ \w*Migration\b         # Laravel
  | [\t\ ]*+protected\ override\ void\ Up\(                                                 # Entity Framework
  | (?:module\.)?exports\.up\ *= | export\ (?:async\ )?(?:function|const)\ up\b             # Knex
  | (?:module\.exports\ =\ \{)?[\t\ ]*+(?:async\ )?up\b[^\n]{0,30}queryInterface\b          # Sequelize
  | --\ *(?:\+goose\ Up|\+migrate\ Up|migrate:up|liquibase\ formatted) | \tgoose\.Add\w*Migration
)"""


class _Place(Enum):
    """What the folders above a file say."""

    ELSEWHERE = auto()
    NAMED = auto()  # The user asked for these very files.
    ALEMBIC = auto()
    SQL = auto()
    MIGRATIONS = auto()
    ONE_MIGRATION = auto()


def is_migration(folder: str, name: str, root: str) -> bool:
    """Naming a folder of migrations as the root asks for them to be read."""
    place = _place(folder, root)
    is_versioned = bool(_VERSIONED_FILE.match(name))
    if place is _Place.NAMED or (place is _Place.ELSEWHERE and not is_versioned):
        return False
    is_sql = name.lower().endswith(".sql")
    return (
        place is _Place.ONE_MIGRATION
        or (place is _Place.MIGRATIONS and (is_versioned or is_sql))
        or (place is _Place.SQL and is_versioned and is_sql)
        or bool(_UNMISTAKABLE.fullmatch(name))
        or ((is_versioned or place is not _Place.SQL) and _has_framework(os.path.join(folder, name)))
    )


@lru_cache(maxsize=1024)
def _place(folder: str, root: str) -> _Place:
    near = folder[len(root) :].split(os.sep)[-_NEAR:]
    for depth, name in enumerate(near):
        if _FOLDER.fullmatch(name):
            return (
                _Place.ONE_MIGRATION
                if any(map(_VERSIONED_FOLDER.fullmatch, near[depth:]))
                else _Place.MIGRATIONS
            )
    if folder == root or any(map(_FOLDER.fullmatch, folder.split(os.sep)[-_NEAR:])):
        return _Place.NAMED
    if near[-1] == "versions":
        return _Place.ALEMBIC
    return _Place.SQL if any(map(_SQL_FOLDER.fullmatch, near)) else _Place.ELSEWHERE


def _has_framework(path: str) -> bool:
    return re.search(_FRAMEWORK, b"\n" + peek(path, _HEAD_BYTES)) is not None
