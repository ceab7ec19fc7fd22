"""Files that are replaced whole: those that the commands make, and archives."""

import contextlib
import errno
import functools
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from .errors import ArchiveError

Reader = TypeVar("Reader", bound=Callable[..., Any])


def _version(path: Any) -> tuple[int, int] | None:
    try:
        with open(path, "rb") as stream:  # NFS answers a plain stat from its cache.
            status = os.fstat(stream.fileno())
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def again_if_replaced(read: Reader) -> Reader:
    """On NFS an archive that is replaced is lost to its readers too, and would seem damaged."""

    @functools.wraps(read)
    def undisturbed(path: Any, *arguments: Any, **keywords: Any) -> Any:
        for _ in range(10):
            before = _version(path)
            try:
                return read(path, *arguments, **keywords)
            except ArchiveError:
                if _version(path) == before:
                    raise
        raise ArchiveError(f"{path} keeps being replaced while it is read; read a copy of it")

    return cast(Reader, undisturbed)


def replace_file(path: Path, content: bytes) -> None:
    """Writes all of `content`, or leaves the old file as it was. Links, group and permissions stay."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".etasweep-{secrets.token_hex(8)}.draft")
    try:
        if target.exists() and not target.is_file():  # A pipe or a device has no old content to lose.
            target.write_bytes(content)
            return
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with draft.open("xb") as stream:
            if target.exists():
                with contextlib.suppress(PermissionError):  # Only its members may give a file to a group.
                    os.chown(draft, -1, target.stat().st_gid)
                shutil.copystat(target, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
