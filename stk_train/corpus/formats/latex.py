"""LaTeX becomes plain text."""

import logging
import re

from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

# Databases write "5% & more" unescaped, and LaTeX would take the rest for a comment.
_BARE_SIGN = re.compile(r"(?<!\\)[%&#]|(?<![\\{])~|\\text(?:less|greater)\b")
# The converter drops the last two.
_ESCAPED = {"~": r"\textasciitilde{}", r"\textless": "<", r"\textgreater": ">"}
# The converter would drop the words inside these.
_TYPEFACES = ("texttt", "textsf", "textmd", "textup", "mbox")
_CONTEXT = get_default_latex_context_db()
_CONTEXT.add_context_category("typefaces", [MacroTextSpec(name, discard=False) for name in _TYPEFACES], prepend=True)
_CONVERTER = LatexNodes2Text(_CONTEXT)

logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)


def read_latex(source: str) -> str:
    """The LaTeX `source` as plain text, or as it is if it cannot be converted."""
    try:
        return _CONVERTER.latex_to_text(_BARE_SIGN.sub(_escape, source))
    except IndexError, KeyError, ValueError, AttributeError, TypeError, RecursionError:
        # A macro that lacks its arguments fails inside the converter. The words are still worth having.
        return source


def _escape(sign: re.Match[str]) -> str:
    return _ESCAPED.get(sign[0], f"\\{sign[0]}")
