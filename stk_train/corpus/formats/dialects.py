"""The tagged formats, in which each line of a record starts with its field's tag."""

from dataclasses import dataclass

from stk_train.han import HAN


@dataclass(frozen=True)
class Dialect:
    name: str
    line: str
    """A pattern for the start of a tagged line, with the tag as its group. Any other line continues a field."""
    opens: tuple[str, ...]
    """The first of these to appear in a file starts each of its records."""
    closes: str | None = None
    lists: tuple[str, ...] = ()
    """Tags whose further lines are further items, not a wrapped sentence."""
    outside: tuple[str, ...] = ()
    """Tags of the file's own head and end."""
    spelled_out: bool = False
    """Whether tags are words, which keep their letter case."""
    slashed: tuple[str, ...] = ()
    """Tags whose items are split by a slash."""
    rule: str | None = None
    """The start of a line that is drawn under each record."""


# RefWorks does not indent, so its tags are listed: a line of an abstract may well start with "AI " or "is ".
_REFWORKS = "A[1-6BDNV]|C[LNR]|D[BOS]|ED|FD|I[DPS]|J[FO]|K1|L[AKL]|NO|O[LPT]|P[BP]|R[DT]|S[FLNPRT]|T[1-3]|U[1-9L]|VO|YR"

DIALECTS = (
    Dialect("RIS", r"([A-Za-z][A-Za-z0-9])\s{1,2}[-–](?:\s|$)", opens=("TY",), closes="ER", lists=("KW",)),
    Dialect("PubMed", r"(?=.{4}[-–])([A-Z]{2,4})\s*[-–](?:\s|$)", opens=("PMID",)),
    Dialect(
        "Web of Science or Derwent",
        r"([A-Z][A-Z0-9])(?:[^\S\t]|$)",
        opens=("PT",),
        closes="ER",
        lists=("AU", "AF", "AE", "BA", "BE", "BF", "C1", "CR", "PD", "AD", "PI"),
        outside=("FN", "VR", "EF"),
    ),
    Dialect("RefWorks", rf"(?![A-Za-z][dnos] [A-Za-z])((?i:{_REFWORKS}))(?:\s|$)", opens=("RT",)),
    Dialect("EndNote", r"(%[!-~])(?:\s|$)", opens=("%0",), lists=("%K",)),
    Dialect("NoteExpress", r"\{([^{}]{1,40})\}[:：]", opens=("referencetype",), spelled_out=True),
    Dialect(
        "E-Study",
        rf"((?i:DataType|DOI|ISSN|ISBN|URL)|[A-Za-z]+-(?:[{HAN}][^\s:：]{{0,11}}|[A-Z]{{2,4}}))[:：]",
        opens=("datatype", "srcdatabase", "title"),
        spelled_out=True,
    ),
    Dialect(
        "CSSCI",
        r"【([^【】]{1,12})】",
        opens=("文件序号", "来源篇名"),
        lists=("参考文献",),
        spelled_out=True,
        slashed=("关键词",),
        rule="-" * 20,
    ),
)
