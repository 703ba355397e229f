"""Who and where: the columns that topics are broken down by, with their cells split and their spellings joined."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from stk_train.corpus.cleaning import has_text
from stk_train.corpus.fields import require_column
from stk_train.corpus.names import TAGS, fold_name

APPLICANT = "applicant"
# For each, its names, the most telling first, and its tags in a tagged export.
_NAMES = {
    APPLICANT: (
        "applicant, applicants, assignee, assignees, current assignee, patent assignee, original assignee, "
        "申请人, 当前申请人, 原始申请人, 申请人名称, 专利权人, 当前权利人, "
        "申請人, 出願人, 出願人/権利者, 출원인, anmelder, owners",
        "ae",
    ),
    "institution": (
        "institution, institutions, affiliations, affiliation, organization, organisation, organ, author address, "
        "addresses, 机构, 单位, 作者单位, 作者机构",
        "c3, c1, %+, ad",
    ),
    "country": (
        "country, countries, publication country, country code, jurisdiction, authority, office, patent office, "
        "公开国别, 公开国家, 国别, 国家, 国家/地区, 受理局, 申请人国家/地区",
        "",
    ),
    "class": (
        "main ipc, ipc main, ipc主分类, ipc主分类号, 主分类号, ipc, ipc class, ipc code, ipc classification, "
        "ipcr classifications, ipc分类号, international patent classification, "
        "cpc, cpc class, cpc classifications, cpc分类号",
        "ip",
    ),
    "legal status": ("legal status, simple legal status, 当前法律状态, 简单法律状态, 法律状态, 法律状态/事件", ""),
    "journal": (
        "journal, journal name, source title, publication title, venue, 期刊, 期刊名称, 刊名, 文献来源",
        "jt, jf, %j, t2, jo, so",
    ),
}
_SEPARATOR = re.compile(r"[;|；\n]")
# Web of Science puts authors before an address, and Derwent a code after a name.
_REMARK = re.compile(r"\[[^\[\]]*\]|\([A-Z\d]{4}-[A-Z][A-Za-z-]*\)")
_COMPANY_FORM = re.compile(
    r"^(?:the |株式会社|주식회사)|(?: (?:co|company|corp|corporation|inc|incorporated|ltd|limited|llc|plc|lp|"
    r"gmbh|ag|kg|se|sa|sas|spa|srl|bv|nv|ab|oy|as|pty|pte|kk|kabushiki kaisha|and)"
    r"| ?(?:股份|责任|有限)*公司| ?株式会社| ?주식회사)+$"
)
_INSTITUTION_WORDS = [re.compile(one, re.I) for one in (r"\buniv|大学", r"\bacad|\binst|\bcoll|\bhosp|学院|研究[院所]")]
_ACCENT = re.compile("(?<=[A-Za-z])[\u0300-\u036f]")
_SUBCLASS = re.compile(r"\b[A-HY] ?\d\d ?[A-Z]", re.I)


@dataclass(frozen=True)
class Breakdown:
    name: str
    columns: tuple[str, ...]
    values: list[tuple[str, ...]]
    """For each record, its values, each in its commonest spelling."""


def find_breakdowns(source: pa.Table, named: Sequence[str]) -> list[Breakdown]:
    """The breakdowns that the columns of `source` give: those found by name, then the `named` ones that it has."""
    names, found = source.column_names, []
    has_tags = any(fold_name(name) in TAGS["title"] for name in names)
    for kind, (words, tags) in _NAMES.items():
        # In Derwent AD is a date, and outside it IP is an issue.
        is_tag_of_kind = (kind in (APPLICANT, "class")) == ("AE" in names)
        wanted = f"{words}, {tags}" if tags and is_tag_of_kind and has_tags else words
        if columns := [name for word in wanted.split(", ") for name in names if fold_name(name) == fold_name(word)]:
            found.append(_read(source, kind, columns, _SPLITTERS.get(kind, _split), kind in (APPLICANT, "institution")))
    found += [_read(source, name, [name], _split, True) for name in check_breakdowns(names, named)]
    # A column that the user names takes the place of one that was found under that very name.
    return [one for one in {one.name: one for one in found}.values() if any(one.values)]


def check_breakdowns(columns: Sequence[str], named: Sequence[str]) -> list[str]:
    """Those of the `columns` that report.by has `named`. A name that is none of them is refused."""
    return [require_column(columns, name, "report.by") for name in named]


def _read(
    source: pa.Table, name: str, columns: list[str], split: Callable[[str], Iterable[str]], has_companies: bool
) -> Breakdown:
    """Merged exports each have their own column, so a record takes the first that it fills."""

    @cache
    def list_values(cell: str) -> tuple[str, ...]:
        return tuple(filter(has_text, (" ".join(one.split()) for one in split(cell))))

    rows = zip(*(source[column].fill_null("").to_pylist() for column in columns), strict=True)
    values = [next(filter(None, map(list_values, row)), ()) for row in rows]
    counts, spellings = Counter(one for own in values for one in own), dict[str, str]()
    usual = {
        one: spellings.setdefault(_fold_spelling(one, has_companies), one)
        for one in sorted(counts, key=lambda one: (-counts[one], one))
    }
    return Breakdown(name, tuple(columns), [tuple(dict.fromkeys(map(usual.__getitem__, own))) for own in values])


def _fold_spelling(name: str, is_company: bool) -> str:
    folded = (
        unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", name)))
        .casefold()
        .replace(".", "")
        .replace("&", " and ")
    )
    words = " ".join(re.findall(r"[\w+#]+", folded))
    if not any(map(str.isalpha, words)):
        return name
    return ((is_company and _COMPANY_FORM.sub("", words)) or words).replace(" ", "")


def _split(cell: str) -> list[str]:
    return _SEPARATOR.split(cell)


def _split_applicants(cell: str) -> list[str]:
    return _split(_REMARK.sub("", cell))


def _split_institutions(cell: str) -> Iterable[str]:
    """An address names a department, a town and a country too."""
    for parts in (address.split(",") for address in _split_applicants(cell)):
        yield next((part for words in _INSTITUTION_WORDS for part in parts if words.search(part)), parts[0]).strip(" .")


def _split_classes(cell: str) -> list[str]:
    """A full code holds too few patents to count, so the subclass stands for it, such as C25B."""
    return [one.replace(" ", "").upper() for one in _SUBCLASS.findall(cell)]


_SPLITTERS: dict[str, Callable[[str], Iterable[str]]] = {
    APPLICANT: _split_applicants,
    "institution": _split_institutions,
    "class": _split_classes,
}
