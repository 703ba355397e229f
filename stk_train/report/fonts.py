"""A font for the clusters' names. matplotlib has none for Chinese, and would draw empty boxes."""

import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib import font_manager

_LATIN = "DejaVu Sans"
_CHINESE = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Source Han Sans CN", "Microsoft YaHei", "PingFang SC"),
    *("Hiragino Sans GB", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "SimHei", "Heiti SC", "Arial Unicode MS"),
    *("Noto Sans CJK JP", "Droid Sans Fallback", "SimSun"),
)
_CHINESE_FILE = re.compile(r"notosans(cjk|sc)|sourcehansans|msyh|pingfang|hiragino|wqy|sim(hei|sun)|droidsansf", re.I)


def fit_names(names: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """Each of `names`, or None if it cannot be drawn on this machine; and the font families to draw them in."""
    families, missing = [_LATIN], set("".join(names)) - _list_characters(_LATIN)
    if missing and (family := _find_chinese_family()):
        families.append(family)
        missing -= _list_characters(family)
    return [name if missing.isdisjoint(name) else None for name in names], families


def _find_chinese_family() -> str | None:
    manager = font_manager.fontManager
    # matplotlib's list is a cache, which misses every font that was installed or removed after its first use.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        if _CHINESE_FILE.search(Path(path).name):
            manager.addfont(path)
    installed = {font.name for font in manager.ttflist if Path(font.fname).is_file()}
    return next((family for family in _CHINESE if family in installed), None)


def _list_characters(family: str) -> set[str]:
    return set(map(chr, font_manager.get_font(font_manager.findfont(family)).get_charmap()))
