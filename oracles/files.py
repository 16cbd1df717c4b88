"""Files that other jobs read: they are there whole or not at all."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the file's place once it is on the disk."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def slug(text: str) -> str:
    """The user's text, fit for a file's name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[:80].strip("-")
