"""The XML exports. No DTD or entity is loaded, and one record's elements are in memory at a time."""

import io
import re
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from stk_train.corpus.cleaning import has_text
from stk_train.corpus.limits import check_size
from stk_train.corpus.records import Record, Table
from stk_train.errors import UserError


@dataclass(frozen=True)
class Schema:
    name: str
    start: str
    """A pattern for the elements that the file starts with."""
    records: tuple[str, ...]
    columns: dict[str, str] = field(default_factory=dict)
    """For each column, XPaths from a record, split by commas. The first that finds text counts. None: its children."""
    others: dict[str, str] = field(default_factory=dict)
    """Elements that stand among the records, each with the reason why it is none."""


SCHEMAS = (
    Schema("E-Study XML", r"<DATASET\b", ("DATA",)),
    Schema(
        "PubMed XML",
        r"<Pubmed(?:Book)?Article(?:Set)?\b",
        ("PubmedArticle", "PubmedBookArticle"),
        {
            "PMID": "*/PMID",
            "Title": "*/Article/ArticleTitle, */ArticleTitle, */Article/VernacularTitle, */Book/BookTitle",
            "Abstract": "*/Article/Abstract/AbstractText, */Abstract/AbstractText, */OtherAbstract[1]/AbstractText",
            "Keywords": "*/KeywordList/Keyword",
            "Publication date": "*/Article/Journal/JournalIssue/PubDate, */Book/PubDate, */Article/ArticleDate",
            "Authors": "*/Article/AuthorList/Author/*[self::LastName or self::CollectiveName], "
            "*/AuthorList/Author/LastName",
            "Journal": "*/Article/Journal/Title",
            "MeSH": "*/MeshHeadingList/MeshHeading/DescriptorName",
            "Publication type": "*/Article/PublicationTypeList/PublicationType, */PublicationType",
            "Language": "*/Article/Language, */Language",
            "DOI": "*/ArticleIdList/ArticleId[@IdType='doi'], */Article/ELocationID[@EIdType='doi']",
        },
        others={"DeleteCitation": "lists of deleted citations"},
    ),
    Schema(
        "EndNote XML",
        r"<xml\b[^<>]*>\s*<records\b",
        ("record",),
        {
            "Title": "titles/title",
            "Abstract": "abstract",
            "Keywords": "keywords/keyword",
            "Year": "dates/year",
            "Date": "dates/pub-dates/date",
            "Authors": "contributors/authors/author",
            "Journal": "titles/secondary-title, periodical/full-title",
            "Reference type": "ref-type/@name",
            "DOI": "electronic-resource-num",
            "Accession number": "accession-num",
            "Record number": "rec-number",
            "Label": "label",
            "Notes": "notes",
            "Research notes": "research-notes",
            "URL": "urls/*/url",
            **{f"Custom {number}": f"custom{number}" for number in range(1, 8)},
        },
    ),
)

# Reference managers copy these from PDFs, and XML forbids them.
_CONTROL = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")


def find_schema(start: str) -> Schema | None:
    """The schema of a file that begins with `start`, or None."""
    return next((schema for schema in SCHEMAS if re.search(schema.start, start[:5000])), None)


def read_xml(text: str, schema: Schema) -> Table:
    """The records of `text`, which follows `schema`."""
    if "<!ENTITY" in text:
        raise UserError("it declares XML entities, which are not read. Export it again.")
    table = Table([], schema.name, has_free_columns=False)
    paths = {name: list(map(etree.XPath, paths.split(", "))) for name, paths in schema.columns.items()}
    elements = etree.iterparse(
        io.BytesIO(_CONTROL.sub(b" ", text.strip().encode())),
        tag=[*schema.records, *schema.others],
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
    )
    try:
        for _, element in elements:
            if element.tag in schema.others:
                table.skipped[schema.others[element.tag]] += 1
            else:
                table.records.append(_read_record(element, paths))
                check_size("the file", records=len(table.records))
            element.clear()
    except etree.XMLSyntaxError as error:
        raise UserError(f"line {error.lineno} is not XML ({error.msg}). Export it again.") from None
    return table


def _read_record(element: Any, paths: dict[str, list[Any]]) -> Record:
    if not paths:
        return {child.tag: _read_text(child) for child in element.iterchildren("*")}
    record = {}
    for name, choices in paths.items():
        separator = " " if name == "Abstract" else "; "
        cells = (separator.join(filter(None, map(_read_text, path(element)))) for path in choices)
        if cell := next(filter(has_text, cells), ""):
            record[name] = cell
    return record


def _read_text(node: Any) -> str:
    if isinstance(node, str):
        return str(node)
    # The parts of a date are words of their own, but a subscript is part of its word.
    text = (" " if node.tag.endswith("Date") else "").join(node.itertext()).strip()
    # PubMed's text format has the headings of a structured abstract in this form too.
    label = node.get("Label", "UNLABELLED")
    return text if label == "UNLABELLED" or not text else f"{label}: {text}"
