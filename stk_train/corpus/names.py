"""The names that databases and people give to each field."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stk_train.han import HAN


class Names(NamedTuple):
    """Each is a comma-separated list, the most telling first."""

    words: str
    tags: str
    """These count only in a tagged export: elsewhere KW is a power and N2 a gas."""


_NAMES = {
    "title": Names(
        "title, article title, document title, ti, 标题, 题名, 篇名, 题目, 发明名称, 专利名称, "
        "patent title, invention title, item title, 专利标题, 文献标题, 文章标题, 论文标题, 论文题目, 名称",
        tags="ti, t1, %t, bti",
    ),
    "abstract": Names(
        "abstract, abstract note, ab, 摘要, text, 文本, content, 正文, 内容, summary, "
        "abstract text, 专利摘要, 内容摘要, 文摘",
        tags="ab, n2, %x",
    ),
    "keywords": Names(
        "keywords, keyword, key words, author keywords, 关键词, 关键字, 作者关键词",
        tags="de, kw, k1, %k, ot",
    ),
    "year": Names(
        "year, publication year, pubyear, 年, 年份, 年度, 出版年, 发表年份, 公开年, 学位年度, "
        "publication date, date published, pubtime, issued, 发表时间, 发表日期, 出版日期, 公开日, 公开日期, 公告日, "
        "date, 日期, early access date, application year, application date, filing date, 申请年, 申请日, 申请日期",
        tags="py, yr, y1, %d, dp, fd, ea, pd",
    ),
    "id": Names(
        "id, publication number, patent number, display key, 公开号, 公告号, pubno, 专利号, ut, lens id, pmid, doi, "
        "eid, application number, 申请号, accession number, citation key, 编号",
        tags="ut, pmid, do, di, %r, an",
    ),
}
WORDS = {field: names.words.split(", ") for field, names in _NAMES.items()}
TAGS = {field: names.tags.split(", ") for field, names in _NAMES.items()}
# Long texts lose their end, so the keywords go before the abstract.
TEXT_FIELDS = ("title", "keywords", "abstract")

# Brackets, CNKI's Chinese half of "Title-题名", "Title - DWPI", and a language before or after the name.
_QUALIFIER = re.compile(
    rf"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|-[{HAN}].*|-doi$| - .*|^[中英]文| (?:en|zh|cn|english|chinese)$"
)


def fold(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def fold_name(name: str) -> str:
    """摘要 (中文) is an abstract too."""
    return fold(_QUALIFIER.sub("", fold(unicodedata.normalize("NFKC", name[:200]))))


def header_names(requested: Sequence[str], label: str | None) -> frozenset[str]:
    """Folded column names by which a header row can be recognised."""
    usual = [name for field in TEXT_FIELDS for name in WORDS[field]]
    return frozenset(map(fold_name, filter(None, [*requested, *usual, label]))) - {""}


def is_tagged(columns: Iterable[str]) -> bool:
    """Whether the title and abstract go by tags alone."""
    names = set(map(fold_name, columns))
    tags = {*TAGS["title"], *TAGS["abstract"]}
    return bool(names & tags) and not names & ({*WORDS["title"], *WORDS["abstract"]} - tags)
