"""Write a file wholly or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sparx_widgets.errors import FileError, cause

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike | IO[bytes], content: bytes) -> None:
    """Write beside the target and then rename, so that a failure leaves an earlier file whole.

    An open file gets the whole content in one call.
    """
    if hasattr(path, "write"):
        path.write(content)
        return
    target = Path(path).expanduser().resolve()
    with _explained(path), _draft(target, content) as draft:
        if target.is_file():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def write_if_absent(path: Path, content: bytes) -> bool:
    """Write a new file and its folders. Return False, and do nothing, if the name is taken."""
    with _explained(path):
        if os.path.lexists(path):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with _draft(path, content) as draft:
            try:
                # Unlike a rename, a link fails if another program has taken the name meanwhile.
                path.hardlink_to(draft)
            except FileExistsError:
                return False
            except (OSError, NotImplementedError):
                # Some file systems have no links, and neither has Python in a browser.
                draft.rename(path)
    return True


@contextmanager
def _draft(target: Path, content: bytes) -> Iterator[Path]:
    draft = target.parent / f".sparx-{secrets.token_hex(6)}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or cause(error)}.") from error
