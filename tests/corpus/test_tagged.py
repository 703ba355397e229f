import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.corpus.formats.dialects import DIALECTS
from stk_train.corpus.formats.tagged import find_dialect, read_tagged
from tests.support.corpora import read

# How a line is written, the tags that open a record and hold its title, abstract and authors, and the indent.
SPELLINGS = {
    "RIS": ("{}  - {}", "TY TI AB AU", ""),
    "PubMed": ("{:4}- {}", "PMID TI AB FAU", " " * 6),
    "Web of Science or Derwent": ("{} {}", "PT TI AB AU", " " * 3),
    "RefWorks": ("{} {}", "RT T1 AB A1", ""),
    "EndNote": ("{} {}", "%0 %T %X %A", ""),
    "NoteExpress": ("{{{}}}: {}", "Reference_Type Title Abstract Author", ""),
    "E-Study": ("{}: {}", "DataType Title-题名 Summary-摘要 Author-作者", ""),
    "CSSCI": ("【{}】{}", "文件序号 来源篇名 摘要 来源作者", ""),
}
# Words that start like a tag, or that other ways of splitting lines would break at.
WORDS = st.sampled_from(
    ["gas", "氢能", "Methods:", "5%", "{x}", "e-", "a\u2028b", "a\fb", "TIN", "ERA", "(1)", "x-ray:"]
)
LINES = st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=3)
RECORDS = st.lists(st.tuples(LINES, LINES, st.lists(WORDS, min_size=1, max_size=3)), min_size=1, max_size=4)


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
@given(records=RECORDS, ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), heading=st.booleans())
def test_any_records_survive_being_written_with_tags(dialect, records, ending, heading):
    form, tags, indent = SPELLINGS[dialect.name]
    opener, title, abstract, author = (tag.replace("_", " ") for tag in tags.split())
    lines, expected = ["Saved in May"] * heading, []
    for title_lines, abstract_lines, authors in records:
        lines.append(form.format(opener, "1"))
        for tag, (first, *further) in ((title, title_lines), (abstract, abstract_lines)):
            lines += [form.format(tag, first), *(indent + line for line in further)]
        lines += [form.format(author, name) for name in authors]
        lines += [form.format(dialect.closes, "")] if dialect.closes else []
        cells = {title: " ".join(title_lines), abstract: " ".join(abstract_lines), author: "; ".join(authors)}
        expected.append({opener: "1", **cells})
    text = ending.join(lines)
    assert find_dialect(text) == dialect
    assert read_tagged(text, dialect).records == expected


def test_an_abstracts_line_that_starts_like_a_tag_is_kept(tmp_path):
    corpus = read(tmp_path / "a.txt", "RT Thesis\nT1 Cells\nAB One\nAI helps, and\nis cheap.\nis 22\nDS CNKI\n")
    assert corpus.texts == ["Cells One AI helps, and is cheap."]


def test_sentences_that_start_like_tags_are_plain_text(tmp_path):
    lines = ["RT this if you like cells", "AB testing of two burners", *(f"Burner number {n}" for n in range(9))]
    assert read(tmp_path / "a.txt", "\n".join(lines)).texts == lines


@pytest.mark.parametrize(
    "text",
    ["PT J\nAU A\n" + "   Nobody, Anne Mary\n" * 6000 + "TI Cells\nER", "%0 Book\n%T Cells\n%Z a\n" + "note\n" * 50],
    ids=["authors", "untagged lines"],
)
def test_a_record_with_a_very_long_field_is_still_a_record(tmp_path, text):
    assert read(tmp_path / "a.txt", text).texts == ["Cells"]
