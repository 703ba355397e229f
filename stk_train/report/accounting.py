"""What was read from each file, and what was left out."""

from stk_train.report.summary import describe_corpus
from stk_train.results import CorpusCounts, FileCounts

_HEADINGS = ("read", "empty", "duplicate", "titles only")


def account_for(counts: CorpusCounts) -> str:
    lines = []
    if [file.file for file in counts.files] not in ([], [counts.file]):
        # The numbers come first, because names in Chinese are wider than their length.
        lines.append(_align(_HEADINGS, "file"))
        for file in counts.files:
            numbers = (file.records, file.empty, file.duplicates, file.titles_only)
            lines.append(_align(tuple(f"{number:,}" for number in numbers), _describe_file(file)))
    lines += [f"Skipped {name}" for name in counts.skipped]
    return "\n".join([*lines, describe_corpus(counts)])


def _align(cells: tuple[str, ...], last: str) -> str:
    padded = (cell.rjust(max(7, len(heading))) for cell, heading in zip(cells, _HEADINGS, strict=True))
    return "  ".join([*padded, last])


def _describe_file(file: FileCounts) -> str:
    encoding = "" if file.encoding in (None, "utf_8") else f" as {file.encoding}"
    return f"{file.file} ({file.format}{encoding}; text: {', '.join(file.columns) or 'none'})"
