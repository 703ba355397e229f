"""Where no column has a known name, each field is told from the header and the values together."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

from stk_train.corpus.cleaning import has_text
from stk_train.corpus.names import fold
from stk_train.corpus.records import Cells
from stk_train.corpus.years import read_year
from stk_train.han import HAN

# Parts of a header that speak for each field.
_HINTS = {
    "title": re.compile(
        r"tit(?:le|el|re|ol)|t[ií]tulo|tytuł|başlı|headline|bezeichnung|[题題]|名[称稱]|タイトル|제목|명칭|назван|загол"
    ),
    "abstract": re.compile(
        r"abstra[ck]t|summary|descri|body|text|r[eé]sum|fassung|beschreib|streszcz|özet|samenvat"
        r"|摘|简介|[概][要述]|描述|要[約旨]|抄録|요약|초록|описан|аннотац"
    ),
    "year": re.compile(r"date|year|publi|datum|jahr|fecha|data\b|\brok|[日年]|时间|일자?$|년|연도|дата|год"),
    "id": re.compile(r"(?:\b|_)(?:id|no|nr|key|doi)\b|id$|n[uú]m(?:b?er|ero|éro|mer)|[号號]|번호|номер"),
}
# These hold words, but not what the record is about.
_NOT_CONTENT = re.compile(
    r"aut(?:h?or|eur)|inventor|applicant|assignee|owner|affiliation|address|referenc|cite|citation|fund|link|url|famil"
    r"|orcid|researcher|mesh|\b[ic]pc|class|categor|journal|source|publisher|publication|conference|series|venue|topic"
    r"|legal|status|copyright|licen|acknowledg|\bnotes?\b|comment|remark|anmelder|erfinder|zeitschrift"
    r"|作者|著者|[发発]明[人者]|申请人|出願人|权利?人|机构|单位|地址|引|基金|链接|网址|同族|法律状态|分[类類]|刊|来源|出版物|备注"
    r"|출원인|발명자|저자|автор|источник|заявител"
)
_NOT_PUBLICATION = re.compile(r"updat|modif|access|added|export|download|retriev|expir|lapse|birth|更新|到期|届满|失效")
_PUBLICATION = re.compile(r"publi|veröffentl|offenleg|公[开開告]|[发発][表行]|出版|공개|발행|публик")

_SYLLABLE = re.compile(rf"[{HAN}\u3040-\u30ff]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_JSON = re.compile(r"""\s*(?:\[\s*)*\{\s*["'}]""")
_DATE = re.compile(r"(?:19|20)\d\d\D\d\d?\D\d\d?\D?(?:[ T][\d:.Z+]*)?|\d\d?\D\d\d?\D(?:19|20)\d\d")
_BARE_YEAR = re.compile(r"\d\W?\d{3}(?:[.,]0+|0*[Ee]\+?0?3)?")
_CODE = re.compile(r"[A-Z]{2}[ -]?\d[\d/.-]{4,}[ -]?(?:[A-Z]\d?)?|(?:https?://doi\.org/)?10\.\d{4,}/\S+")

_SAMPLE = 200
_TITLE_WORDS, _ABSTRACT_WORDS = 3, 20


@dataclass(frozen=True)
class _Column:
    name: str
    values: list[str]
    """A sample of the filled cells."""

    @property
    def header(self) -> str:
        return fold(self.name)

    def mostly(self, holds: Callable[[str], object]) -> bool:
        return sum(map(bool, map(holds, self.values))) >= 0.7 * len(self.values)

    def is_varied(self) -> bool:
        return len(set(self.values)) > len(self.values) / 2

    def count_words(self) -> float:
        """In a typical cell, and 0 unless the cells are prose."""
        return median(map(_count_words, self.values)) if self.mostly(_is_prose) else 0


def guess_columns(cells: Cells, missing: Iterable[str], free: Sequence[str]) -> dict[str, list[str]]:
    """For each `missing` field, the `free` columns of `cells` that fit it best. More than one is a tie."""
    wanted = set(missing)
    columns = [column for name in free if (column := _sample(cells, name)).values] if wanted else []
    guesses = {}
    for field, rate in (("abstract", _rate_abstract), ("title", _rate_title), ("year", _rate_year), ("id", _rate_id)):
        if field not in wanted:
            continue
        ratings = [rate(column) for column in columns]
        # Beside a known text column, another short one may be a label or a translation, unless its name says otherwise.
        least = 2 if field == "title" and "abstract" not in wanted else 1
        best = max([least, *ratings])
        guesses[field] = [column.name for column, rating in zip(columns, ratings, strict=True) if rating == best]
        columns = [column for column in columns if column.name not in guesses[field]]
    return guesses


def list_prose(cells: Cells) -> list[str]:
    """The columns of `cells` that could be embedded: they hold words, and not JSON, links or numbers."""
    return [name for name in cells if (column := _sample(cells, name)).values and column.mostly(_is_prose)]


def holds_json(cells: Cells, name: str) -> bool:
    """Whether the column `name` of `cells` holds raw JSON objects."""
    column = _sample(cells, name)
    return bool(column.values) and column.mostly(_JSON.match)


def is_short(cells: Cells, name: str) -> bool:
    """Whether the column `name` of `cells` holds texts of a title's length."""
    values = _sample(cells, name).values
    return bool(values) and median(map(_count_words, values)) < _ABSTRACT_WORDS


def is_sentence(name: str) -> bool:
    """Whether a column's `name` is a record's text, as where a table has no header."""
    return _count_words(name) > 4 and not any(_HINTS[field].search(fold(name)[:20]) for field in ("title", "abstract"))


def _sample(cells: Cells, name: str) -> _Column:
    filled = list(filter(None, cells[name]))
    spread = islice(filled, 0, None, 1 + len(filled) // _SAMPLE)
    return _Column(name, [cell.strip()[:1000] for cell in spread if has_text(cell)])


def _count_words(cell: str) -> float:
    """A word of Chinese or Japanese has about two characters."""
    rest, syllables = _SYLLABLE.subn(" ", cell)
    return len(_WORD.findall(rest)) + syllables / 2


def _is_prose(cell: str) -> bool:
    """Lists of authors, addresses and classes have a separator after every few words."""
    words = _count_words(cell)
    is_list = 4 * sum(map(cell.count, ";；|")) > words or 3 * cell.count(",") > words
    is_data = _JSON.match(cell) or cell.startswith(("http://", "https://"))
    return not is_list and not is_data and sum(map(str.isalpha, cell)) > len(cell) / 2


def _rate_abstract(column: _Column) -> int:
    if _NOT_CONTENT.search(column.header) or _HINTS["title"].search(column.header):
        return 0
    if _HINTS["abstract"].search(column.header):
        return 2 * (column.count_words() >= 2 * _TITLE_WORDS)
    return int(column.count_words() >= _ABSTRACT_WORDS and column.is_varied())


def _rate_title(column: _Column) -> int:
    if _NOT_CONTENT.search(column.header) or not column.is_varied():
        return 0
    if _HINTS["title"].search(column.header):
        return 2 * (column.count_words() >= 2)
    # Names of people and firms have a capital in every word.
    return int(_TITLE_WORDS <= column.count_words() < _ABSTRACT_WORDS and not column.mostly(_is_proper_name))


def _is_proper_name(cell: str) -> bool:
    return cell.istitle() and _count_words(cell) < 5


def _rate_year(column: _Column) -> int:
    if _NOT_PUBLICATION.search(column.header) or not column.mostly(lambda cell: len(cell) < 40 and read_year(cell)):
        return 0
    # Any number of five digits passes for a spreadsheet's date, so it needs a header that says so.
    if _HINTS["year"].search(column.header) and not _HINTS["id"].search(column.header):
        return 3 if _PUBLICATION.search(column.header) else 2
    return int(
        column.mostly(lambda cell: _DATE.fullmatch(cell) or (_BARE_YEAR.fullmatch(cell) and read_year(cell) >= "1900"))
    )


def _rate_id(column: _Column) -> int:
    if len(set(column.values)) < 0.9 * len(column.values) or _NOT_CONTENT.search(
        column.header.replace("publication", "")
    ):
        return 0
    if column.mostly(_CODE.fullmatch):
        return 2
    # Row numbers and counts are short, and start again in every file.
    is_code = column.mostly(lambda cell: re.fullmatch(r"(?!\d{1,5}$)(?=.*\d)\S{2,60}", cell))
    return int(is_code and bool(_HINTS["id"].search(column.header)))
