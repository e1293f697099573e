"""Queries of the git repository in the working directory."""

import subprocess
from contextlib import suppress
from pathlib import Path


def count_commits_between(old: str, new: str) -> int:
    """Count the commits in `old..new`. Return 0 if git does not know both."""
    # A commit id from the store is untrusted, and must not be parsed as an option.
    is_valid = old.isalnum() and new.isalnum()
    return int(_run_git("rev-list", "--count", f"{old}..{new}", "--") or 0) if is_valid else 0


def get_last_commit(file: Path) -> str:
    """Return the last commit that changed `file`, or an empty string if it is untracked."""
    return _run_git("log", "-1", "--format=%h", "--", str(file))


def _run_git(*arguments: str) -> str:
    with suppress(OSError):
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()
    return ""
