"""The checksum over an archive's text, for which HDF5 has none (docs/archive.md)."""

import os
import struct
import zlib
from typing import BinaryIO

_SUPERBLOCK_START = b"\x89HDF\r\n\x1a\n\x03\x08\x08"
_END_ADDRESS_OFFSET = 28
_BLOCK_BYTES = 2**20


def check_seal(stream: BinaryIO) -> None:
    """Raises OSError if the file has a seal that does not hold."""
    size = os.fstat(stream.fileno()).st_size

    def read(offset: int, count: int) -> bytes:
        if offset + count > size:
            raise OSError("its seal is broken")
        return os.pread(stream.fileno(), count, offset)

    if read(0, len(_SUPERBLOCK_START)) != _SUPERBLOCK_START:
        return
    (end,) = struct.unpack("<Q", read(_END_ADDRESS_OFFSET, 8))
    if end == size:
        return
    expected, count = struct.unpack("<QQ", read(end, 16))
    found = 0
    for offset, length in struct.iter_unpack("<QQ", read(end + 16, 16 * count)):
        for done in range(0, length, _BLOCK_BYTES):
            found = zlib.crc32(read(offset + done, min(_BLOCK_BYTES, length - done)), found)
    if count == 0 or found != expected:
        raise OSError("its text fails its checksum")
