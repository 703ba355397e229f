"""The names that databases and people give to each field. A new vendor's names go here."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from stk_train.han import HAN


class Names(NamedTuple):
    """Each is a comma-separated list, the most telling first. Letter case, spaces and hyphens do not count."""

    words: str
    tags: str
    """These count only in a tagged export: elsewhere KW is a power and N2 a gas."""


_NAMES = {
    "title": Names(
        "title, article title, document title, ti, 标题, 题名, 来源篇名, 篇名, 题目, 发明名称, 专利名称, "
        "patent title, invention title, item title, application title, title primary, primary title, dwpi title, "
        "display name, english title, original title, translated title, "
        "专利标题, 文献标题, 文章标题, 论文标题, 论文题目, 標題, 題名, 專利名稱, 發明名稱, "
        "発明の名称, 文献タイトル, タイトル, 論文名, 발명의 명칭, 제목, 논문명, "
        "название документа, название, заглавие, titel, titre, título, titolo, 名称",
        tags="ti, t1, %t, bti, bt",
    ),
    "abstract": Names(
        "abstract, abstract note, ab, 摘要, text, 文本, content, 正文, 内容, summary, "
        "abstract text, patent abstract, application abstract, dwpi abstract, 专利摘要, 内容摘要, 文摘, "
        "english abstract, original abstract, translated abstract, "
        "要約, 抄録, 요약, 초록, краткое описание, аннотация, реферат, "
        "zusammenfassung, résumé, abrégé, resumen, resumo, riassunto",
        tags="ab, n2, %x, oab",
    ),
    "keywords": Names(
        "keywords, keyword, key words, author keywords, manual tags, identifier / keyword, 关键词, 关键字, 作者关键词, "
        "關鍵詞, 著者キーワード, キーワード, 키워드, ключевые слова автора, ключевые слова, "
        "schlagwörter, mots-clés, palabras clave, palavras-chave",
        tags="de, kw, k1, %k, ot",
    ),
    "year": Names(
        "year, publication year, pubyear, 年, 年份, 年度, 出版年, 发表年份, 公开年, 学位年度, 年代卷期, "
        "year of publication, 발행년도, год, jahr, année, año, "
        "publication date, date published, published date, pub date, cover date, pubtime, issued, published, "
        "earliest publication date, publication dates, "
        "patent date, 发表时间, 发表日期, 出版日期, 公开日, 公开日期, 公告日, 公知日, 公開日, 공개일자, "
        "дата публикации, date, 日期, early access date, degree date, versions.created, "
        "application year, application date, filing date, 申请年, 申请日, 申请日期, 申請日, 出願日, 출원일자, "
        "priority year, priority date, earliest priority date, earliest priority",
        tags="py, yr, y1, %d, dp, fd, ea, pd, da",
    ),
    "id": Names(
        "id, publication number, patent number, display key, 公开号, 公告号, pubno, 专利号, ut, lens id, pmid, doi, "
        "eid, item doi, paper id, patent id, pgpub id, patent / publication no, basic patent number, "
        "questel unique family id, proquest document id, 文献番号, 公開番号, 공개번호, "
        "application id, application number, 申请号, 出願番号, 출원번호, "
        "unique identifier, accession number, derwent accession number, citation key, 编号",
        tags="ut, pmid, do, di, %r, an, l3",
    ),
}
# The narrowest kind of family comes first. A bare "family" could be a plant's.
_FAMILIES = (
    "simple family id, simple family, simple family members, docdb family id, 简单同族id, 简单同族编号, 简单同族, "
    "简单同族成员, 简单专利族, family id, patent family id, patent family, family members, "
    "questel unique family id, 同族id, 同族号, 同族专利, 专利族, ファミリーid, 패밀리 id, "
    "inpadoc family id, inpadoc family members, inpadoc同族id, inpadoc同族"
)
# Long texts lose their end, so the keywords go before the abstract.
TEXT_FIELDS = ("title", "keywords", "abstract")
# A book's title and a publisher's translated abstract count only for a record that has no other.
STAND_INS = frozenset({"bti", "bt", "oab"})

# Derwent splits its abstract into these columns too.
_EXCERPT = re.compile(r"novelty|use$|advantage|detailed desc|tech(?:nology)? focus|activity|mechanism|drawing")
_OPENALEX = frozenset({"doi", "publicationyear", "publicationdate", "citedbycount", "abstract"})

_LANGUAGE = "en|zh|cn|de|fr|es|ja|ko|ru|english|chinese"
# What nested JSON puts around a record's own fields.
_WRAPPER = "meta|metadata|data|fields|attributes|info|biblio|bibjson|record|document|doc|paper|article|patent"
_QUALIFIER = re.compile(
    # Brackets, CNKI's Chinese half of "Title-题名", and "Title - DWPI".
    rf"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|-[{HAN}].*|-doi$| - .*"
    rf"|^[中英]文|[ .](?:{_LANGUAGE})(?:\.text)?$"
    rf"|^(?:(?:{_WRAPPER})\.)+|^(?:dc|prism)[:.]|\.(?:text|value|rendered|date-parts)$"
)
_SPACING = re.compile(r"[ -]|[.:*]+$")


def fold(name: str) -> str:
    """`name` in lower case, with single spaces in place of underscores and other white space."""
    return " ".join(name.replace("_", " ").split()).casefold()


def fold_name(name: str) -> str:
    """The form in which a column's `name` is looked up in WORDS and TAGS: 摘要 (中文) is an abstract too."""
    return _fold_short_name(name[:200])


@lru_cache(4096)
def _fold_short_name(name: str) -> str:
    # Elasticsearch's _source is a wrapper, but source is a journal.
    name = unicodedata.normalize("NFKC", name).removeprefix("_source.")
    return _SPACING.sub("", fold(_QUALIFIER.sub("", fold(name))))


WORDS = {field: list(map(fold_name, names.words.split(", "))) for field, names in _NAMES.items()}
TAGS = {field: names.tags.split(", ") for field, names in _NAMES.items()}
FAMILY_WORDS = list(map(fold_name, _FAMILIES.split(", ")))
TEXT_WORDS = frozenset([*WORDS["title"], *WORDS["abstract"]])
FILING_DATES = frozenset(WORDS["year"][WORDS["year"].index("applicationyear") :])
ALL_WORDS = frozenset(word for words in WORDS.values() for word in words)


def header_names(requested: Sequence[str], label: str | None) -> frozenset[str]:
    """The folded names by which a header row is recognised: the usual ones, the `requested` ones and the `label`."""
    return frozenset(map(fold_name, filter(None, [*requested, label]))) - {""} | TEXT_WORDS | set(WORDS["keywords"])


def is_excerpt(column: str) -> bool:
    """Whether a `column` holds only a part of its field, as "Abstract - DWPI Use" does."""
    return bool(_EXCERPT.search(fold(column)))


def is_tagged(columns: Iterable[str]) -> bool:
    """Whether the title and abstract among `columns` go by tags alone."""
    names = set(map(fold_name, columns))
    tags = {*TAGS["title"], *TAGS["abstract"]}
    return bool(names & tags) and not names & (TEXT_WORDS - tags)


def list_false_friends(columns: Iterable[str]) -> set[str]:
    """The folded names that mean something else in a table with these `columns`."""
    typed = set(columns)
    false = set()
    if typed & {"PT", "UT", "DE"} and "TY" not in typed:
        # In Web of Science, ID is Keywords Plus and DA the day of the export. Only RIS has TY.
        false |= set(map(fold_name, typed & {"ID", "DA"}))
    if not _OPENALEX & set(map(fold_name, typed)):
        # Outside OpenAlex, a display name is a person's.
        false.add("displayname")
    return false
