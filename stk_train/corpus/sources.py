"""The files that data.path stands for: one file, a folder, a pattern or a zip. All are listed before any is read."""

import glob
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from stk_train.corpus.archives import list_members
from stk_train.corpus.formats.recognise import SUFFIXES, SUFFIXES_ON_REQUEST
from stk_train.corpus.limits import check_size
from stk_train.errors import UserError

_STRAY = re.compile(r"[.~].*|__MACOSX|__pycache__")
_NOTES = re.compile(
    r"readme.*|licen[cs]e|notes?|search[ _-]?(?:strategy|history|query)|.{0,2}说明|检索(?:式|策略|历史)"
)
_WILDCARD = re.compile(r"[*?[]")
_MAX_ZIP_DEPTH = 3


@dataclass(frozen=True)
class Source:
    name: str
    read: Callable[[], bytes] | Path
    """A path is a dataset that was saved to disk."""


class Listing:
    def __init__(self, path: Path) -> None:
        self.sources: list[Source] = []
        self.skipped: list[str] = []
        self._size, self._seen = 0, set[Path]()
        root, pattern = _split_pattern(path)
        self.name, self._path = root.name if root.is_file() else root.resolve().name, path
        self.is_one_file = path.is_file() and path.suffix.lower() != ".zip"
        if self.is_one_file:
            if path.suffix.lower() not in (*SUFFIXES, *SUFFIXES_ON_REQUEST):
                raise UserError(f"{path}: {path.suffix} files are not read. Use a zip, or: {' '.join(SUFFIXES)}.")
            self._add(path.name, path.stat().st_size, path.read_bytes)
        elif not pattern:
            self._visit(path, path.name if path.is_file() else "")
        elif matches := glob.glob(_ignore_case(pattern), root_dir=root, recursive=True):  # noqa: PTH207
            for name in sorted(matches, key=_natural_order):
                self._visit(root / name, name.rstrip("/"))
        elif _WILDCARD.search(pattern):
            raise UserError(f"data.path: no file matches {path}. Check the pattern.")
        else:
            raise UserError(f"data.path: {path} does not exist. Check it; for a dataset on the Hub, use data.dataset.")

    def _visit(self, path: Path, name: str) -> None:
        if path.resolve() in self._seen:
            return
        self._seen.add(path.resolve())
        check_size(str(self._path), files=len(self._seen))
        if name and (reason := _explain_stray(name, is_folder=path.is_dir())) and path != self._path:
            self.skipped.append(f"{name} ({reason})")
        elif not path.is_dir():
            self._add(name, path.stat().st_size, path.read_bytes)
        elif (path / "dataset_dict.json").is_file() or {"state.json", "dataset_info.json"} <= _list_names(path):
            self.sources.append(Source(name or self.name, path))
        elif name and {"run.json", "recipe.yaml"} <= _list_names(path):
            self.skipped.append(f"{name} (a run folder)")
        else:
            for child in sorted(_list_names(path), key=_natural_order):
                self._visit(path / child, str(PurePosixPath(name, child)))

    def _add(self, name: str, size: int, read: Callable[[], bytes], depth: int = 0) -> None:
        self._size += size
        check_size(str(self._path), size=self._size, files=len(self.sources) + len(self.skipped))
        if not name.lower().endswith(".zip"):
            self.sources.append(Source(name, read))
            return
        if depth == _MAX_ZIP_DEPTH:
            raise UserError(f"{name} lies inside {depth} other zips. Unpack it first.")
        with naming(name):
            members = list_members(read())
        for member in sorted(members, key=lambda member: _natural_order(member.name)):
            if reason := _explain_stray(member.name, is_folder=False):
                self.skipped.append(f"{name}/{member.name} ({reason})")
            else:
                self._add(f"{name}/{member.name}", member.size, member.read, depth + 1)


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Puts the name `file` before the message of any UserError that is raised inside it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{file}: {error}") from None


def would_read(path: Path, file: Path) -> bool:
    """Whether `file`, once it is written, is among those that the data.path `path` stands for."""
    root, pattern = _split_pattern(path)
    if not file.resolve().is_relative_to(root.resolve()):
        return False
    inner = file.resolve().relative_to(root.resolve())
    starts = [str(start).lower() for start in (inner, *inner.parents[:-1])]
    same_depth = (start for start in starts if "**" in pattern or start.count("/") == pattern.count("/"))
    return not pattern or any(fnmatch(start, pattern.lower().replace("**/", "*")) for start in same_depth)


def _split_pattern(path: Path) -> tuple[Path, str]:
    """The part that exists is taken as typed, so a name may hold brackets."""
    root = next(start for start in (path, *path.parents) if start.exists())
    return root, "" if root == path else path.relative_to(root).as_posix()


def _ignore_case(pattern: str) -> str:
    """Some databases end their files in .XLSX."""
    return re.sub(r"(\[[^]]*\])|[A-Za-z]", lambda part: part[1] or f"[{part[0]}{part[0].swapcase()}]", pattern)


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """savedrecs(2) comes before savedrecs(10)."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())], name


def _list_names(folder: Path) -> set[str]:
    return {child.name for child in folder.iterdir()}


def _explain_stray(name: str, is_folder: bool) -> str | None:
    path = PurePosixPath(name.lower())
    if any(_STRAY.fullmatch(part) for part in PurePosixPath(name).parts if part != ".."):
        return "a hidden, lock or system file"
    if is_folder:
        return None
    if path.suffix not in (*SUFFIXES, ".zip"):
        return "not a format that is read"
    return "notes" if path.suffix in (".txt", ".md") and _NOTES.fullmatch(path.stem) else None
