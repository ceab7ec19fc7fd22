"""Writes the files that the commands make."""

import contextlib
import errno
import os
import secrets
import shutil
from pathlib import Path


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
