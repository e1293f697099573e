"""Check a SQL store's schema before MLflow opens it, since MLflow would migrate it in place."""

import logging
import re
import shlex
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sql
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow.store.db.utils import _get_alembic_config, _upgrade_db
from mlflow.store.tracking.dbmodels.initial_models import Base as InitialSchema
from mlflow.version import VERSION

from ..atomic_writes import write_atomically
from ..errors import UsageError
from .address import ARTIFACTS, Address, format_sqlite_uri
from .run_schema import FORMAT

_LOG = logging.getLogger(__name__)


def prepare_schema(address: Address, engine: sql.Engine) -> bool:
    """Return whether the store exists, with the schema of the installed MLflow.

    False means an empty database, in which MLflow may create its tables. An outdated SQLite store
    that fsbench created is backed up and upgraded. Any other schema raises UsageError.
    """
    with engine.connect() as connection:
        tables = set(sql.inspect(connection).get_table_names())
        revisions = MigrationContext.configure(connection).get_current_heads()
        if not (tables - {"alembic_version"} or revisions):
            return False
        if not InitialSchema.metadata.tables.keys() <= tables:
            raise UsageError(
                f"{address.location} holds another program's tables and is no MLflow store. "
                "It is unchanged. Set tracking_uri to an MLflow store or to an empty database."
            )
        scripts = ScriptDirectory.from_config(_get_alembic_config(""))
        if set(revisions) == set(scripts.get_heads()):
            return True
        if not set(revisions) <= {script.revision for script in scripts.walk_revisions()}:
            raise UsageError(
                f"The MLflow store {address.location} has the schema {', '.join(revisions)}, which "
                f"MLflow {VERSION} does not know. It is unchanged. Upgrade the mlflow package."
            )
        # MLflow adds the default experiment last, so this is a creation that was interrupted.
        if not address.file and not connection.scalar(sql.text("SELECT count(*) FROM experiments")):
            return False
        if not (address.file and revisions and _is_fsbench_store(connection)):
            uri = format_sqlite_uri(address.file) if address.file else address.location
            raise UsageError(
                f"The MLflow store {address.location} has an older schema than MLflow {VERSION} "
                "needs. It is unchanged, since older MLflow versions cannot open an upgraded "
                "store. Use another store, or back this one up and run: "
                f"mlflow db upgrade {shlex.quote(str(uri))}"
            )
    _migrate_file(address, address.file, engine, revisions[0])
    return True


def _is_fsbench_store(connection: sql.Connection) -> bool:
    """fsbench creates a file with its own artifact root, and then a study as first experiment."""
    query = "SELECT experiment_id, artifact_location FROM experiments ORDER BY 1 LIMIT 2"
    rows = connection.execute(sql.text(query)).all()
    if len(rows) < 2 or not re.fullmatch(f"file:.*/{ARTIFACTS}/0", rows[0][1] or ""):
        return False
    tagged = sql.text(
        "SELECT count(*) FROM experiment_tags WHERE experiment_id = :id AND key = :key"
    )
    is_study = connection.scalar(tagged, {"id": rows[1][0], "key": FORMAT})
    return bool(is_study) and f"/{ARTIFACTS}/study-" in rows[1][1]


def _migrate_file(address: Address, file: Path, engine: sql.Engine, revision: str) -> None:
    """Migrate a copy and write it back in one transaction: MLflow's migrations are not atomic."""
    with address.lock():
        with engine.connect() as connection:
            if MigrationContext.configure(connection).get_current_revision() != revision:
                return  # A concurrent command has upgraded it.
        names = (file.with_name(f"{file.name}.backup-{number}") for number in count(1))
        backup = next(name for name in names if not name.exists())
        with write_atomically(backup) as temporary_path:
            _copy_database(file, temporary_path)
        _LOG.warning(
            "Upgrading the schema of %s for MLflow %s. The backup is %s.", file, VERSION, backup
        )
        with TemporaryDirectory(prefix=".upgrade-", dir=file.parent) as directory:
            migrated = Path(directory, file.name)
            _copy_database(backup, migrated)
            _upgrade_db(sql.create_engine(format_sqlite_uri(migrated), poolclass=sql.NullPool))
            _copy_database(migrated, file)


def _copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
        reader.backup(writer)
