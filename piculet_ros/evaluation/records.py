"""Read JSON and JSON Lines as people save them. An error names the file and the line."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from piculet_ros.errors import InputError

MAX_FILE_BYTES = 1 << 30


@dataclass(frozen=True)
class Record:
    """One JSON object, and where it stands in its file."""

    fields: dict[str, Any]
    where: str
    number: int

    def text(self, name: str, default: str | None = None) -> str:
        """A field that holds words or a number. Without a default it must be present."""
        value = self.fields.get(name)
        if value is None or (isinstance(value, str) and not value.strip()):
            if default is None:
                raise InputError(f"{self.where}: `{name}` is missing or empty")
            return default
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise InputError(f"{self.where}: `{name}` must be a string or a number")
        return str(value).strip()


def read_text(path: Path) -> str:
    """In any encoding that JSON may have, with every line ending in LF."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: the file is over the limit of {MAX_FILE_BYTES >> 30} GiB")
        raw = path.read_bytes()
        text = raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank. `splitlines` would also cut at U+2028 inside a string."""
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path)


def read_records(path: Path) -> list[Record]:
    """The objects of a JSON Lines file, or of a file that is one JSON array."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        unit, values = "entry", list(enumerate(_parse(text, path), 1))
    else:
        unit, values = "line", [(n, _parse(line, path, n)) for n, line in numbered_lines(text)]
    records = []
    for number, value in values:
        where = f"{path}, {unit} {number}"
        if not isinstance(value, dict):
            raise InputError(f"{where}: expected a JSON object")
        records.append(Record(value, where, number))
    if not records:
        raise InputError(f"{path}: the file is empty")
    return records


@contextmanager
def expecting(path: Path, layout: str) -> Iterator[None]:
    """Around the walk of a nested JSON document: a wrong shape becomes one line."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{path}: expected {layout}, but {error} is missing") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path}: expected {layout} ({error})") from None


def _parse(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}, line {first_line}: too deep, or a number is too long") from None
