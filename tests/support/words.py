"""Every English sentence that the report's code, templates and scripts ask to have translated."""

import ast
import re
from pathlib import Path

import stk_train

REPORT = Path(stk_train.__file__).parent / "report"


def list_sentences():
    for path in sorted(REPORT.glob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr":
                if isinstance(words := node.args[0], ast.TemplateStr):
                    yield "".join(one.value if isinstance(one, ast.Constant) else "{}" for one in words.values)
                elif isinstance(words, ast.Constant):
                    yield words.value
    for path in sorted((REPORT / "templates").rglob("*.*")):
        yield from (match[2] for match in re.finditer(r"""\btr\((["'])(.*?)\1[,)]""", path.read_text()))
