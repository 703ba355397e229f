"""The folder that a comparison or a sweep writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stk_train.atomic import locking, write_text
from stk_train.errors import UserError
from stk_train.run.folder import Identity

_CLAIM = ".stk-settings.json"


@contextmanager
def claim_output(folder: Path, identity: Identity) -> Iterator[None]:
    """Locks `folder`, and marks it as made for the settings in `identity`.

    The folder must be empty, or have been made for the same settings.
    """
    claim, text = folder / _CLAIM, json.dumps(identity, indent=2, sort_keys=True)
    is_ours = claim.is_file() and claim.read_text("utf-8", "replace") == text
    if not is_ours and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise UserError(f"{folder} holds other files or results. Nothing was changed. Set out to a new folder.")
    with locking(folder, "out"):
        write_text(claim, text)
        yield
