"""LaTeX becomes plain text."""

import logging
import re

from pylatexenc.latex2text import LatexNodes2Text

# Databases write "5% & more" unescaped, and LaTeX would take the rest for a comment.
_BARE_SIGN = re.compile(r"(?<!\\)[%&#]|(?<![\\{])~")
_CONVERTER = LatexNodes2Text()

logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)


def read_latex(source: str) -> str:
    try:
        return _CONVERTER.latex_to_text(_BARE_SIGN.sub(_escape, source))
    except (IndexError, KeyError, AttributeError, TypeError, RecursionError):
        # A macro that lacks its arguments fails inside the converter. The words are still worth having.
        return source


def _escape(sign: re.Match[str]) -> str:
    return r"\textasciitilde{}" if sign[0] == "~" else f"\\{sign[0]}"
