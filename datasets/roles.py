"""The role of each column, with the evidence for it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from .parameters import format_items

Role = Literal["feature", "covariate", "target", "group", "time", "cohort", "excluded"]

DECLARED = "as declared"


@dataclass
class ColumnRoles:
    """A column that was assigned no role is a feature."""

    roles: dict[str, Role] = field(default_factory=dict)
    evidence: dict[str, str] = field(default_factory=dict)

    def assign_role(self, name: str, role: Role, evidence: str = DECLARED) -> None:
        self.roles[name], self.evidence[name] = role, evidence

    def get_role(self, name: str) -> Role:
        return self.roles.get(name, "feature")

    def list_columns(self, role: Role) -> list[str]:
        return [name for name, assigned in self.roles.items() if assigned == role]

    def summarise(self) -> dict[str, str]:
        """For each column that was assigned a role, that role and its evidence."""
        return {name: f"{role}: {self.evidence[name]}" for name, role in self.roles.items()}

    def describe_inferences(self) -> list[str]:
        """A line for each reason to exclude or suspect columns. The split has its own line."""
        columns = defaultdict(list)
        for name, role in self.roles.items():
            if role in ("excluded", "feature") and self.evidence[name] != DECLARED:
                verb = "Left out" if role == "excluded" else "Kept"
                columns[f"{verb} {self.evidence[name]}"].append(name)
        return [f"{reason}: {format_items(names)}." for reason, names in columns.items()]
