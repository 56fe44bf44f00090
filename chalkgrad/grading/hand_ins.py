"""Finding everything that a class handed in, also inside zip files. Nobody's work is left out."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

MOST_FILES, MOST_BYTES, DEEPEST = 10_000, 1_000_000_000, 3  # of all the zip files together
# What tools and operating systems leave in a folder.
LITTER = (".ipynb_checkpoints", "__pycache__", "__macosx", ".git", ".ds_store", "thumbs.db",
          "desktop.ini", ".idea", ".vscode")  # fmt: skip


class HandIn(NamedTuple):
    name: Path  # as the gradebook shows it
    file: Path
    error: str = ""  # why it cannot be opened


class Finder:
    """Zip files are unpacked under `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._files, self._bytes = scratch, 0, 0

    def all_in(self, places: Iterable[Path]) -> list[HandIn]:
        found: list[HandIn] = []
        for place in places:
            if not place.exists():
                raise FileNotFoundError(
                    f"there is no {place}: check the name, or run `chalkgrad lab start N`"
                )
            if place.is_dir() and not _entries(place):
                raise FileNotFoundError(f"there is no .py file or notebook in {place}")
            found += self._under(place, place, 0, ())
        return list(dict.fromkeys(found))

    def _under(
        self, name: Path, path: Path, depth: int, above: tuple[Path, ...]
    ) -> Iterator[HandIn]:
        try:
            if path.is_dir() and path.resolve() not in above:  # a link may lead back up
                if not (entries := _entries(path)):
                    yield HandIn(name, path, "There is nothing in it.")
                for entry in entries:
                    yield from self._under(
                        name / entry.name, entry, depth, (*above, path.resolve())
                    )
            elif not path.is_file():
                yield HandIn(name, path, "It is a link that leads to no file of its own.")
            elif path.suffix.lower() == ".zip":
                yield from self._unpacked(name, path, depth + 1)
            else:
                yield HandIn(name, path)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            yield HandIn(name, path, f"It cannot be opened: {error}.")

    def _unpacked(self, name: Path, path: Path, depth: int) -> Iterator[HandIn]:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            files, size = (
                self._files + len(members),
                self._bytes + sum(m.file_size for m in members),
            )
            if files > MOST_FILES or size > MOST_BYTES or depth > DEEPEST:
                raise ValueError(
                    f"zip files may hold {MOST_FILES:,} files and {MOST_BYTES // 10**6:,} MB, "
                    f"{DEEPEST} deep. Unpack it yourself"
                )
            self._files, self._bytes = files, size
            folders = [Path(tempfile.mkdtemp(dir=self._scratch))]
            seen: set[str] = set()
            for member in members:
                is_repeated = member.filename.casefold() in seen and not member.is_dir()
                folders += [Path(tempfile.mkdtemp(dir=self._scratch))] if is_repeated else []
                seen.add(member.filename.casefold())
                try:
                    archive.extract(member, folders[-1 if is_repeated else 0])
                except (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
                    cause = "it has a password" if member.flag_bits & 1 else error
                    yield HandIn(name / member.filename, path, f"It cannot be unpacked: {cause}.")
        for folder in folders:
            yield from self._under(name, folder, depth, ())


def _entries(folder: Path) -> list[Path]:
    """Without litter, and without virtual environments."""
    entries = (p for p in sorted(folder.iterdir()) if p.name.lower() not in LITTER)
    return [p for p in entries if not (p.name.startswith("._") or (p / "pyvenv.cfg").is_file())]
