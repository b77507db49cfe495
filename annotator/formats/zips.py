"""Zips, which are read in place and only within the limits."""

import io
import zipfile
from typing import IO

from .common import FILE_LIMIT, MEMBER_LIMIT, PACKING_GRACE, PACKING_LIMIT, FormatError

_UTF8_NAME = 0x800
_NAME_ENCODINGS = ("utf-8", "gb18030", "big5hkscs", "cp932", "cp949", "cp437")


def open_zip(content: IO[bytes], size: int) -> zipfile.ZipFile:
    """The archive, if what it declares is within the limits. It cannot unpack to more."""
    try:
        archive = zipfile.ZipFile(content)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise FormatError("the file is cut off or damaged.") from None
    entries = archive.infolist()
    unpacked = sum(entry.file_size for entry in entries)
    if len(entries) > MEMBER_LIMIT:
        raise FormatError(f"it holds more than {MEMBER_LIMIT:,} files.")
    if unpacked > min(FILE_LIMIT, max(PACKING_GRACE, size * PACKING_LIMIT)):
        raise FormatError(
            f"it unpacks to {unpacked >> 20:,} MB, which is over {FILE_LIMIT >> 30} GB or "
            f"{PACKING_LIMIT} times its size."
        )
    # Other methods unpack without bounds, whatever size the entry declares.
    plain = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(entry.flag_bits & 1 or entry.compress_type not in plain for entry in entries):
        raise FormatError("it has a password or an unusual compression. Unpack it first.")
    return archive


def is_office_document(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def named_entries(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """In order of name. macOS and Windows do not say how they have encoded the names."""
    import chardet

    entries = archive.infolist()
    raw = {e: e.orig_filename.encode("cp437") for e in entries if not e.flag_bits & _UTF8_NAME}
    sample = b"\n".join(name for name in raw.values() if not name.isascii())
    guess = chardet.detect(sample, include_encodings=_NAME_ENCODINGS, no_match_encoding="cp437")
    encoding = guess["encoding"] or "cp437"
    names = (raw[e].decode(encoding, "replace") if e in raw else e.filename for e in entries)
    named = zip((name.replace("\\", "/") for name in names), entries, strict=True)
    return sorted(named, key=lambda pair: pair[0])


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        content = archive.open(entry)
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile from error
    # A workbook is read out of order, which a packed stream does slowly.
    if entry.filename.lower().endswith(".xlsx") and entry.file_size < PACKING_GRACE:
        return io.BytesIO(content.read())
    return content
