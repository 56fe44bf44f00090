"""Writing files so that a failure part-way leaves the old ones as they were."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: bytes) -> Path:
    return write_together({Path(path): content})[0]


def write_together(contents: Mapping[Path, bytes]) -> list[Path]:
    """No file is replaced until every one has been written under another name."""
    drafts: dict[Path, Path] = {}
    try:
        for given, content in contents.items():
            target = given.expanduser().resolve()  # so that a link stays a link
            if not target.parent.is_dir():
                raise FileNotFoundError(
                    f"there is no folder {given.parent}: make it, or choose another"
                )
            if target.is_dir():
                raise IsADirectoryError(f"{given} is a folder: give the name of a file")
            drafts[draft := target.with_name(f".{secrets.token_hex(8)}.tmp")] = target
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for draft, target in drafts.items():
            os.replace(draft, target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
    return [given.expanduser() for given in contents]
