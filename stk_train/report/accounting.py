"""What was read from each file, and what was left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from stk_train.corpus.formats.documents import DOCUMENT, LINES
from stk_train.report.language import tr
from stk_train.results import CorpusCounts, FileCounts

_HEADINGS = {
    "read": "records",
    "empty": "empty",
    "duplicate": "duplicates",
    "title": "with_title",
    "abstract": "with_abstract",
    "year": "with_year",
}
_INDENT = " " * 9


def describe_corpus(counts: CorpusCounts) -> str:
    """One paragraph on what was read, from the `counts` of a corpus."""
    columns = tr(t" (text: {', '.join(counts.columns)})") if counts.columns else ""
    if len({file.columns for file in counts.files if file.records}) > 1:
        columns = ""
    if counts.encoding not in (None, "utf_8"):
        columns = f" as {counts.encoding}{columns}"
    words = tr(t"Read {counts.records:,} records from {counts.file}{columns}: ")
    words += tr(t"{counts.distinct:,} distinct, {counts.duplicates:,} duplicate, {counts.empty:,} empty.")
    if counts.files:
        words += tr(t" Titles only: {counts.titles_only:,}.")
        repeated = counts.records - counts.empty - counts.titles_only - counts.distinct_abstracts
        if repeated > counts.duplicates:
            words += tr(t" Abstracts: {counts.distinct_abstracts:,} distinct, {repeated:,} repeated.")
    words = " ".join([words, *describe_families(counts)])
    if counts.with_shared_passages:
        words += tr(t" Passages that many records share were left out of {counts.with_shared_passages:,}.")
    if counts.long_texts:
        words += tr(t" Long documents, read by pieces from all over them: {counts.long_texts:,}.")
    return tr(t"{words} Chemical equations removed: {counts.equations:,}.") if counts.columns else words


def describe_families(counts: CorpusCounts) -> list[str]:
    """A sentence on the families in the `counts` of a corpus, or none if no texts were joined."""
    if counts.families in (None, counts.distinct):
        return []
    how = tr(t"with {counts.distinct - (counts.families or 0):,} near-copies joined to their twins")
    if counts.family_columns:
        how = tr(t"by {', '.join(counts.family_columns)}")
        if counts.listed_families not in (None, counts.families):
            how = tr(t"from {counts.listed_families:,} {how}, of which some repeat each other's text")
    return [tr(t"The {counts.records - counts.empty:,} records count as {counts.families:,} families, {how}.")]


def account_for(counts: CorpusCounts) -> str:
    """Lines for the terminal that give the `counts` of each file, what was skipped, and the sums."""
    # The numbers come first, because names in Chinese are wider than their length.
    lines = [_align(list(_HEADINGS), "file")] if counts.files else []
    for files in _group_documents(counts.files):
        lines += _describe_files(files)
    lines += [f"Skipped {name}" for name in counts.skipped]
    lines += [f"Left out, as many records share it: {opening + '…'!r}" for opening in counts.passage_samples]
    if any(file.guessed for file in counts.files):
        lines.append("If a guessed column is wrong, set data.text=TITLE,ABSTRACT, data.year or data.id.")
    if any(file.encoding_sample for file in counts.files):
        lines.append("If quoted words look garbled, save that file as UTF-8, or set data.encoding, such as gbk.")
    if any(file.format == DOCUMENT for file in counts.files):
        lines.append("Each plain text file was read as one record. If each of its lines is one, set data.record=line.")
    elif sum(file.format == LINES for file in counts.files) > 1:
        lines.append("Each line of plain text was read as one record. If each file is one, set data.record=file.")
    return "\n".join([*lines, describe_corpus(counts)])


def _group_documents(files: Sequence[FileCounts]) -> list[list[FileCounts]]:
    """A folder may hold thousands of documents, so those that were read alike share a line."""
    groups = defaultdict(list)
    for place, file in enumerate(files):
        is_document = file.format.endswith("document")
        groups[(file.format, file.encoding) if is_document else place].append(file)
    return list(groups.values())


def _describe_files(files: Sequence[FileCounts]) -> Iterator[str]:
    first = files[0]
    numbers = [f"{sum(getattr(file, count) for file in files):,}" for count in _HEADINGS.values()]
    name = f"{first.file} and {len(files) - 1:,} more" if len(files) > 1 else first.file
    encoding = f", {first.encoding.replace('_', '-')}" if first.encoding else ""
    sample = f", as in {first.encoding_sample!r}" if first.encoding_sample else ""
    yield _align(numbers, f"{name} ({first.format}{encoding}{sample})")
    fields: dict[str, dict[str, None]] = defaultdict(dict)
    for field, columns in (item for file in files for item in file.fields.items()):
        fields[field] |= dict.fromkeys(columns)
    if fields:
        yield _INDENT + "; ".join(
            f"{field}: {' '.join(', '.join(columns).split())}{' (guessed)' if field in first.guessed else ''}"
            for field, columns in fields.items()
        )
    if first.skipped:
        yield f"{_INDENT}skipped: " + ", ".join(f"{reason} ({count:,})" for reason, count in first.skipped.items())


def _align(cells: Sequence[str], last: str) -> str:
    padded = (cell.rjust(max(7, len(heading))) for cell, heading in zip(cells, _HEADINGS, strict=True))
    return "  ".join([*padded, last])
