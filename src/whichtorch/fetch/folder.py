"""A folder served as an HTTP transport, so that folders, mirrors and live hosts share one code path."""

import os
from collections.abc import AsyncIterator
from pathlib import Path

import httpx

_CHUNK = 1 << 20


class FolderTransport(httpx.AsyncBaseTransport):
    def __init__(self, root: Path) -> None:
        self._root = root

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        path = self._root / request.url.path.lstrip("/")
        try:
            stat = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            # A mirror on a drive that went away must not read as "every file is absent".
            return httpx.Response(404 if self._root.is_dir() else 503)
        except OSError:
            return httpx.Response(403)
        if not path.is_file() or not os.access(path, os.R_OK):
            return httpx.Response(403)

        # No ETag is sent: reading a local file again is cheap, and cannot miss an edit.
        headers = {"Content-Length": str(stat.st_size)}
        if request.method == "HEAD":
            return httpx.Response(200, headers=headers)
        if "Range" not in request.headers:
            return httpx.Response(200, headers=headers, stream=_FilePart(path, 0, stat.st_size))
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        headers = {"Content-Range": f"bytes {first}-{last}/{stat.st_size}"}
        return httpx.Response(206, headers=headers, stream=_FilePart(path, first, last + 1 - first))


class _FilePart(httpx.AsyncByteStream):
    def __init__(self, path: Path, start: int, length: int) -> None:
        self._path, self._start, self._length = path, start, length

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._path.open("rb") as file:
            file.seek(self._start)
            for done in range(0, self._length, _CHUNK):
                yield file.read(min(_CHUNK, self._length - done))
