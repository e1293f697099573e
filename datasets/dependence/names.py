"""What a column's name suggests. It decides only where the values fit two readings equally."""

import re

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|mrn|nbr|nr)\.?$|^id[\W_])|[a-z]I[dD]$|#$")
_NO_NAME = re.compile(r"(^|[\W_])[Nn]o\.?$")  # NO is nitric oxide.
_COUNTER_NAME = re.compile(r"(^|[\W_])(no|number|index)$|^(row|level_0|column \d+)$", re.I)
_INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
_TIME_NAME = re.compile(r"(^|[\W_])(t|time|timestamp|date|day|week|month|year|period)($|_)", re.I)
# These match a name in lower case and without its spaces or punctuation.
_PEOPLE = "patient|subject|participant|respondent|proband|donor"
_TAG = "id|no|nr|nbr|num|number|#"
_PERSON = re.compile(_PEOPLE)
_PERSON_ID = re.compile(rf"({_PEOPLE}|pat|pt|u?subj|person|animal|customer|user)({_TAG})|mrn|seqn")
_PERSON_LABEL = re.compile(rf"({_PEOPLE})(name|code|key|identifier|[gu]uid)|id({_PEOPLE})")
_RECORD_ID = re.compile(
    rf"(sample|record|case|row|encounter|specimen|accession|serial)({_TAG})|pid"
)


def is_person_name(name: str) -> bool:
    bare = _strip_punctuation(name)
    return any(pattern.fullmatch(bare) for pattern in (_PERSON, _PERSON_ID, _PERSON_LABEL))


def is_identifier_name(name: str) -> bool:
    is_tagged = _ID_NAME.search(name) or _NO_NAME.search(name)
    return bool(is_tagged or _RECORD_ID.fullmatch(_strip_punctuation(name)) or is_person_name(name))


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER_NAME.search(name))


def is_saved_index_name(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(name))


def is_time_name(name: str) -> bool:
    return bool(_TIME_NAME.search(name))


def _strip_punctuation(name: str) -> str:
    return re.sub(r"[^a-z0-9#]", "", name.lower())
