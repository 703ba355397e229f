"""A saved folder lists its files' hashes, so that damage is noticed. `sha256sum --check` reads the list too."""

import hashlib
from pathlib import Path

LIST = "SHA256SUMS"


def seal(folder: Path) -> None:
    """Writes SHA256SUMS in `folder`, with the hash of every other file under it."""
    lines = [f"{_digest(path)}  {name}\n" for name, path in _find_files(folder).items() if name != LIST]
    (folder / LIST).write_text("".join(lines), encoding="utf-8")


def list_sealed(folder: Path) -> dict[str, str]:
    """The name and hash of each file in `folder`, as `seal` recorded them."""
    lines = (folder / LIST).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def find_damage(folder: Path) -> Path | None:
    """The first file of the sealed `folder` that is missing or has changed, or None if all are as they were saved."""
    if not (folder / LIST).is_file() or not (sealed := list_sealed(folder)):
        return folder / LIST
    # Only what lies in the folder counts, so someone else's list cannot point at another file.
    present = _find_files(folder)
    damaged = (name for name, digest in sealed.items() if name not in present or _digest(present[name]) != digest)
    return next((folder / name for name in damaged), None)


def _find_files(folder: Path) -> dict[str, Path]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
