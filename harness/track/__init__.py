"""The only code that talks to MLflow.

It uses these private interfaces, to be checked before MLflow's upper bound is raised:

- The tables `experiments`, `runs` and `tags`, to read tags without every metric and to follow a
  moved directory.
- `SqlAlchemyStore`, to create a database under a temporary name.
- The Alembic scripts, `_upgrade_db` and the initial tables, to read a schema's version before
  MLflow migrates it.
- The registry of URI schemes, the engine and artifact caches and the active model, to recognise
  plugins and to keep a process's earlier state out of a study.
- The server's app, its `_MLFLOW_*` variables and the format of saved views, to serve the dashboards
  from one process.
- `http_request` and `get_default_host_creds`, to read the version of a server's UI.
"""

import os

# Set here because MLflow reads them as it is imported, and this file runs before any that does.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "1")
