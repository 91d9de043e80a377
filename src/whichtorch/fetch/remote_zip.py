"""Reading a few members of a zip, local or remote, within the limits."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from whichtorch import limits
from whichtorch.errors import ParseError
from whichtorch.fetch.remote_file import RemoteFile

_LOCAL_HEADER = 30
# A local header's extra field can be longer than the directory says.
_SLACK = 256


class Zip:
    """`file` is an open binary file or a RemoteFile, and `name` is what messages call it."""

    def __init__(self, file: BinaryIO | RemoteFile, name: str) -> None:
        self.name = name
        self._file = file
        with self._refusing_damage():
            self._zip = zipfile.ZipFile(_Capped(file, name))
        self.members: dict[str, zipfile.ZipInfo] = {
            info.filename: info for info in self._zip.infolist() if not info.filename.endswith("/")
        }

    def read(self, member: str) -> bytes:
        info = self.members[member]
        if max(info.file_size, info.compress_size) > limits.ZIP_MEMBER_BYTES:
            raise ParseError(
                self.name, f"{member} is {limits.too_large('a zip member', limits.ZIP_MEMBER_BYTES)}"
            )
        # zipfile bounds the output of deflate alone, and wheels use nothing else.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ParseError(self.name, f"{member} is compressed with a method other than deflate")
        self.prefetch([member])
        with self._refusing_damage(), self._zip.open(info) as stream:
            data: bytes = stream.read(info.file_size + 1)
        return data

    def prefetch(self, members: list[str]) -> None:
        """Fetch members that lie close together in one request."""
        if isinstance(self._file, RemoteFile):
            spans = [self.span(member) for member in members]
            start, end = min(start for start, _ in spans), max(end for _, end in spans)
            if end - start <= 2 * limits.ZIP_MEMBER_BYTES:
                self._file.prefetch(start, end)

    def span(self, member: str) -> tuple[int, int]:
        """Where a member's header starts, and about where its data ends."""
        info = self.members[member]
        header = _LOCAL_HEADER + len(info.orig_filename.encode(errors="replace")) + len(info.extra)
        return info.header_offset, info.header_offset + header + info.compress_size + _SLACK

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        damage = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, OverflowError, ValueError)
        try:
            yield
        except (*damage, NotImplementedError, RuntimeError) as error:
            raise ParseError(
                self.name, f"not a readable zip file: {str(error)[:200] or 'cut short'}"
            ) from None


class _Capped:
    """zipfile reads the whole directory in one call, so that is where its limit is enforced."""

    def __init__(self, file: BinaryIO | RemoteFile, name: str) -> None:
        self._file, self._name = file, name
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > limits.ZIP_DIRECTORY_BYTES:
            raise ParseError(self._name, limits.too_large("a zip directory", limits.ZIP_DIRECTORY_BYTES))
        return self._file.read(size)
