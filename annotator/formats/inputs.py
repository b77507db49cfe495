"""The files behind the paths that a person names: single files, folders and zips."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from annotator.errors import UserError

from . import zips
from .common import FILE_LIMIT, MEMBER_LIMIT, FormatError

MANY_FILES = 20  # past this, files named one by one count as a folder's
_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "annotation.conf", "visual.conf"}
_SYSTEM_FILES |= {"tools.conf", "kb_shortcuts.conf"}


@dataclass(frozen=True, slots=True)
class File:
    name: str  # as messages give it
    open: Callable[[], IO[bytes]]
    size: int
    stored: int  # the bytes that it takes on disk
    member: str | None = None  # its path in a folder or a zip
    text: "File | None" = None  # of a brat .ann file
    packed_with: Sequence["File"] = field(default=(), repr=False)  # all the files of its zip

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


def together(paths: Sequence[Path]) -> list[list[Path]]:
    """The paths, each alone, except that all brat files form one group, as do many files."""
    if len(paths) > MANY_FILES:
        return [list(paths)]
    annotated = {path.stem for path in paths if path.suffix.lower() == ".ann"}
    brat = [p for p in paths if p.stem in annotated and p.suffix.lower() in (".ann", ".txt")]
    grouped = set(brat)
    return [[path] for path in paths if path not in grouped] + ([brat] if brat else [])


def fingerprint(paths: Sequence[Path], *, brat: bool) -> str:
    """A hash of the files' content, whatever they are called."""
    digests = []
    for path in _on_disk(paths, brat):
        file_at(path)  # refuses what is missing or too large
        with path.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def file_at(path: Path) -> File:
    if not path.exists():
        raise UserError(f"{path}: there is no such file.")
    if not path.is_file():
        raise UserError(f"{path}: this is a folder, a pipe or a device. Name a file.")
    size = path.stat().st_size
    if size > FILE_LIMIT:
        raise UserError(f"{path}: the file is over {FILE_LIMIT >> 30} GB. Split it.")
    return File(name_of(path), lambda: path.open("rb"), size, size)


def files_in(paths: Sequence[Path], stack: ExitStack, *, brat: bool) -> list[File]:
    """What there is to read, with each brat .ann file holding its text."""
    found: dict[str, File] = {}
    for path, (name, member) in _on_disk(paths, brat).items():
        file = replace(file_at(path), name=name, member=member)
        try:
            unpacked = _unpack(file, stack)
        except FormatError as error:
            raise UserError(error.within(name)) from None
        if unpacked is None:
            found[str(path)] = file
        else:
            found |= {f"{path}/{item.member}": item for item in unpacked}
    if brat:
        _pair(found)
    return list(found.values())


def _on_disk(paths: Sequence[Path], brat: bool) -> dict[Path, tuple[str, str | None]]:
    found: dict[Path, tuple[str, str | None]] = {}
    for path in paths:
        if path.is_dir():
            for inner in _walk(path):
                member = _printable(inner.relative_to(path).as_posix())
                found[inner] = f"{name_of(path)}/{member}", member
        else:
            found[path] = name_of(path), name_of(path) if len(paths) > MANY_FILES else None
            # One of a brat pair stands for both.
            other = {".ann": ".txt", ".txt": ".ann"}.get(path.suffix.lower())
            if brat and other and (partner := path.with_suffix(other)).is_file():
                found[partner] = name_of(partner), None
    return found


def name_of(path: Path) -> str:
    return _printable(path.name if path.name.strip(".") else path.resolve().name)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def is_system(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    count = 0
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not is_system(name))
        if (count := count + len(names)) > MEMBER_LIMIT:
            raise UserError(f"{folder}: it holds more than {MEMBER_LIMIT:,} files.")
        inner = (Path(parent, name) for name in sorted(names) if not is_system(name))
        yield from filter(Path.is_file, inner)


def _pair(files: dict[str, File]) -> None:
    texts = {key[:-4]: key for key, file in files.items() if file.suffix == ".txt"}
    # Each upload lies in a folder of its own, so files named one by one pair by name too.
    loose = {files[key].stem: key for key in texts.values() if "/" not in files[key].name}
    for key, file in list(files.items()):
        if file.suffix == ".ann":
            partner = texts.get(key[:-4]) or (None if "/" in file.name else loose.get(file.stem))
            if partner in files:
                text = files.pop(partner)
                files[key] = replace(file, text=text, stored=file.stored + text.stored)


def is_zip(file: File) -> bool:
    with file.open() as content:
        return content.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def _unpack(file: File, stack: ExitStack) -> list[File] | None:
    """The files in a zip, which are never written to disk; None for any other file."""
    if not is_zip(file):
        return None
    with ExitStack() as opened:
        archive = zips.open_zip(opened.enter_context(file.open()), file.size)
        if zips.is_office_document(archive):
            return None
        stack.push(opened.pop_all())
    members: list[File] = []
    for name, entry in zips.named_entries(archive):
        if not name.endswith("/") and not any(map(is_system, _parts(name))):
            sizes = entry.file_size, entry.compress_size
            opener = partial(zips.open_entry, archive, entry)
            members.append(File(f"{file.name}/{name}", opener, *sizes, name, None, members))
    if len({member.name for member in members}) < len(members):
        raise FormatError("two files in it have the same name. Unpack it first.")
    return members


def _parts(name: str) -> list[str]:
    return [part for part in PurePosixPath(name).parts if part != ".."]
