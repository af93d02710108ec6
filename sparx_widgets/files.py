"""Write a file wholly or not at all."""

import os
import secrets
from pathlib import Path

from sparx_widgets.errors import FileError, cause

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: bytes) -> Path:
    """Write beside the target and then rename, so that a failure leaves an earlier file whole."""
    target = Path(path).expanduser().resolve()
    draft = target.parent / f".sparx-{secrets.token_hex(6)}.tmp"
    try:
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or cause(error)}.") from error
    return target
