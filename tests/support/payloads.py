"""Harmless stand-ins for the code that someone else's folder could carry. Each makes a marker if it is run."""

import os


class Payload:
    def __init__(self, marker):
        self.marker = str(marker)

    def __reduce__(self):
        return os.mkdir, (self.marker,)


def write_module(path, marker):
    path.write_text(f"import os\n\nos.mkdir({str(marker)!r})\n")
