"""Writing a file so that a failure part-way leaves the old one as it was."""

import os
import secrets
import shutil
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: bytes) -> Path:
    given = Path(path).expanduser()
    target = given.resolve()  # so that a link stays a link
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {given.parent}: make it, or choose another")
    if target.is_dir():
        raise IsADirectoryError(f"{given} is a folder: give the name of a file")
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    return given
