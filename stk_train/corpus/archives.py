"""The files inside a zip. Nothing is unpacked to disk."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stk_train.corpus.formats.text import detect_encoding
from stk_train.errors import UserError

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass(frozen=True)
class Member:
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo
    name: str

    @property
    def size(self) -> int:
        """The file's size in bytes, once unpacked."""
        return self.entry.file_size

    def read(self) -> bytes:
        """The file's unpacked bytes. One that needs a password is refused."""
        if self.entry.flag_bits & _ENCRYPTED:
            raise UserError("it needs a password. Unpack the zip, and give the folder.")
        with _explaining_errors(), self.archive.open(self.entry) as file:
            return file.read(self.size)


def list_members(content: bytes) -> list[Member]:
    """The files in the zip whose bytes are `content`, without its folders."""
    with _explaining_errors():
        archive = zipfile.ZipFile(io.BytesIO(content))
    return [Member(archive, entry, _read_name(entry)) for entry in archive.infolist() if not entry.is_dir()]


def _read_name(entry: zipfile.ZipInfo) -> str:
    """Chinese Windows writes names in GBK and macOS in UTF-8. Neither says so, and zipfile assumes cp437."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME and not name.isascii():
        stored = name.encode("cp437")
        name = stored.decode(detect_encoding(stored, among=("utf-8", "gb18030", "cp437")) or "cp437", "replace")
    return name.replace("\\", "/")


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError) as error:
        raise UserError(f"it cannot be unpacked ({error}). Unpack the zip yourself, or download it again.") from None
