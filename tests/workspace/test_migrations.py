import pytest

from tests.support import write
from tests.workspace.looking import look

MIGRATIONS = {
    "shop/migrations/0002_add_price.py": "",
    "shop/migrations/squashed.py": "from django.db import migrations\nclass Migration(migrations.Migration):",
    "alembic/versions/ae1027a6acf1_add_price.py": "",
    "store/versions/add_price.py": "revision = 'b'\ndown_revision: str | None = 'a'",
    "db/migrate/20240101120000_add_price.rb": "",
    "db/data/20240101120000_fill_price.rb": "class FillPrice < ActiveRecord::Migration[7.1]",
    "migrations/001.js": "",
    "db/knex_migrations/add-price.js": "exports.up = async (knex) => {};",
    "db/steps/20240101120000-add-price.js": "module.exports = {\n  async up(queryInterface, Sequelize) {",
    "src/migration/1700000000000-AddPrice.ts": "",
    "src/db/AddPrice1700000000000.ts": "export class AddPrice implements MigrationInterface {",
    "prisma/migrations/20240101120000_init/migration.sql": "",
    "migrations/2024-01-01-120000_init/run.rs": "",
    "database/migrations/2024_01_01_000000_add_price.php": "",
    "migrations/Version20240101120000.php": "",
    "Shop.Data/Migrations/20240101120000_AddPrice.cs": "",
    "Shop.Data/Migrations/ShopContextModelSnapshot.cs": "",
    "src/main/resources/flyway/V1_2__add_price.sql": "",
    "src/main/java/db/migration/V3__AddPrice.java": "",
    "store/00002_add_price.go": "package store\n\nfunc init() {\n\tgoose.AddMigrationContext(up, down)",
    "store/00001_init.sql": "-- +goose Up\n",
    "store/000003_add_price.up.sql": "",
    "sql/schema/001_users.sql": "",
    "models/migrations/v1_22/v280.go": "",
    "migrations/v2_prices/up.sql": "",
    "migrations/v2_prices/index.js": "exports.up = async (knex) => {};",
    "migrations/postgres/add_price.sql": "",
}
OTHERS = {
    "django/db/migrations/migration.py": "class Migration:",
    "django/db/migrations/operations/models.py": "",
    "lib/migrations/migrate/Migrator.js": "class Migrator {\n  async up(config) {",
    "lib/active_record/migration/compatibility.rb": "",
    "shop/migrations/helpers.py": "",
    "shop/migrations/2fa.py": "",
    "alembic/env.py": "",
    "pkg/migrate/v1/handler.go": "",
    "app/migrate/v2_api/handlers.py": "",
    "app/migrate/v1.2/client.go": "",
    "app/migrations/401k/plans.py": "",
    "api/versions/v2.py": "",
    "solutions/0001-two-sum.py": "",
    "examples/01_select.sql": "",
    "sql/reports.sql": "",
    "game/moves.js": "exports.up = () => {};",
}


@pytest.mark.parametrize("path", MIGRATIONS)
def test_a_migration_is_left_out(project, path):
    write(project, {path: MIGRATIONS[path]})
    assert look(".") == ([], {path: "migration"})


def test_what_runs_migrations_or_only_looks_like_one_is_read(project):
    write(project, OTHERS)
    assert look(".") == (sorted(OTHERS), {})


@pytest.mark.parametrize("folder", ["prisma/migrations", "alembic", "alembic/versions", "sql/schema"])
def test_naming_a_folder_of_migrations_has_it_read(project, folder):
    write(project, MIGRATIONS)
    assert look(folder) == ([path for path in MIGRATIONS if path.startswith(folder)], {})
