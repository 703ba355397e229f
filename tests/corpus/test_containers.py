import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from stk_train.corpus import limits
from stk_train.errors import UserError
from tests.support.corpora import list_fields, load, read, write
from tests.support.exports import RECORDS, as_table

CELL = ("A cell", "", "It works.", "2020")
ARTICLE = (
    "<PubmedArticle><MedlineCitation><PMID>1</PMID><Article><ArticleTitle>{}</ArticleTitle></Article>"
    "</MedlineCitation></PubmedArticle>"
)
PARAGRAPHS = [record["abstract"] for record in RECORDS]
WORK = {"title": "A cell", "abstract": "It works.", "year": 2020}
INVERTED = {"title": "A cell", "abstract_inverted_index": {"works.": [10.0], "It": [9]}, "publication_year": 2020}


@pytest.mark.parametrize(
    "value",
    [
        {"message": {"facets": [{"name": "a"}], "items": [WORK | {"title": ["A cell"]}]}},
        {"hits": {"hits": [{"_id": "a", "_source": WORK}]}},
        {"resultList": {"result": [{"title": "A cell", "abstractText": "It works.", "pubYear": "2020"}]}},
        [{"journal": {"title": "A journal", "year": 1950}, "metadata": WORK}],
        [{"title": "A cell", "abstract": {"text": "It works."}, "issued": {"date-parts": [[2020, 5]]}}],
        [WORK | {"abstract": [{"lang": "en", "text": "It works."}, {"lang": "de", "text": "Es geht."}]}],
        [{"meta": {"page": 1}, "results": [INVERTED]}, {"meta": {"page": 2}, "results": []}],
        INVERTED | {"authorships": [{"author": {"display_name": "A"}}], "topics": [{"display_name": "Cells"}]},
        WORK | {"references": [{"title": "Another"}]},
    ],
)
def test_records_are_found_in_nested_json(tmp_path, value):
    assert list_fields(read(tmp_path / "a.json", json.dumps(value))) == [CELL]


def test_nested_values_are_columns_named_by_their_path(tmp_path):
    counts = {f"word {number}": number for number in range(2000)}
    works = [WORK | {"authors": [{"name": "A"}, {"name": "B"}], "topic": {"name": one}, "n": counts} for one in "xy"]
    corpus = read(tmp_path / "a.jsonl", "\n".join(map(json.dumps, works)), label="topic.name")
    assert (corpus.source[0]["authors.name"], list(corpus.labels)) == ("A; B", ["x", "y"])
    assert len(json.loads(corpus.source[0]["n"])) == 2000


def test_openalex_abstracts_are_rebuilt_in_a_table_too(tmp_path):
    row = INVERTED | {"abstract_inverted_index": json.dumps(INVERTED["abstract_inverted_index"])}
    parquet.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    write(tmp_path / "b.csv", as_table([list(row), list(row.values())]))
    assert list_fields(load(tmp_path)) == [CELL] * 2


def test_pubmed_books_and_other_abstracts(tmp_path):
    book = (
        "<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>A <i>cell</i></BookTitle><PubDate>"
        "<Year>2020</Year><Month>01</Month><Day>1</Day></PubDate></Book><Abstract><AbstractText>It works."
        "</AbstractText><CopyrightInformation>A press</CopyrightInformation></Abstract></BookDocument>"
        "</PubmedBookArticle><DeleteCitation><PMID>3</PMID></DeleteCitation>"
    )
    other = ARTICLE.format("A stack").replace(
        "</Article>", "</Article><OtherAbstract><AbstractText>It is thin.</AbstractText></OtherAbstract>"
    )
    corpus = read(tmp_path / "a.txt", f"<PubmedArticleSet>{other}{book}</PubmedArticleSet>")
    assert list_fields(corpus) == [("A stack", "", "It is thin.", ""), CELL]
    assert corpus.counts.files[0].skipped == {"lists of deleted citations": 1}


def test_xml_loads_no_entity_and_no_dtd(tmp_path):
    secret = write(tmp_path / "secret.txt", "hidden").as_uri()
    body = f"<PubmedArticleSet>{ARTICLE.format('A &x; cell')}</PubmedArticleSet>"
    with pytest.raises(UserError, match="declares XML entities"):
        read(tmp_path / "a.xml", f'<!DOCTYPE PubmedArticleSet [<!ENTITY x SYSTEM "{secret}">]>{body}')
    definitions = write(tmp_path / "a.dtd", '<!ENTITY x "hidden">').as_uri()
    assert read(tmp_path / "a.xml", f'<!DOCTYPE PubmedArticleSet SYSTEM "{definitions}">{body}').texts == ["A &x; cell"]


def test_xml_stops_at_the_limit_before_it_reads_on(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORDS", 3)
    with pytest.raises(UserError, match="over the limit of 3 records"):
        read(tmp_path / "a.xml", "<PubmedArticleSet>" + ARTICLE.format("A cell") * 2000 + "<broken")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<rss><item/></rss>", "this XML is none of: .*PubMed XML"),
        ("a.xml", f"<PubmedArticleSet>{ARTICLE}"[:-9], "is not XML"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", json.dumps({"old": [WORK], "new": [WORK]}), r"several lists of records \(old, new\)"),
        ("a.json", json.dumps([INVERTED | {"abstract_inverted_index": "cut {"}]), "not OpenAlex's JSON"),
    ],
    ids=range(5),
)
def test_a_container_that_cannot_be_read_says_why(tmp_path, name, content, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        read(tmp_path / name, content)


def test_proquest_news_and_abstracts_of_several_paragraphs(tmp_path):
    documents = [
        "Cells: a review\nAuthor: A\n\nAbstract: One.\n\nMethods: Two.\n\nFull text: Long.\n\nPublication year: 2020",
        "A stack\n\nAbstract: None available.\n\nFull text: It is\nthin.\n\nPages: 3\n\nProQuest document ID: 7",
    ]
    text = "".join(f"{'_' * 60}\n{document}\n\n" for document in [*documents, "Bibliography\n\nAuthor, A. Cells"])
    assert list_fields(read(tmp_path / "a.txt", text)) == [
        ("Cells: a review", "", "One. Methods: Two.", "2020"),
        ("A stack", "", "It is thin.", ""),
    ]


@pytest.mark.parametrize(
    ("lines", "record", "records"),
    [
        (PARAGRAPHS, "auto", 2),
        (["Results", *(f"{one} {one}" for one in PARAGRAPHS), ""] * 30, "auto", 2),
        ([" ".join(PARAGRAPHS * 30)[start : start + 70] for start in range(0, 7000, 70)], "auto", 2),
        (["A title", *(f"\n{one}" for one in PARAGRAPHS * 30)], "auto", 2),
        (PARAGRAPHS * 30, "auto", 180),
        (PARAGRAPHS * 4, "auto", 24),
        (["A title", *PARAGRAPHS * 4], "auto", 2),
        ([record["title"] for record in RECORDS], "auto", 6),
        (PARAGRAPHS, "line", 6),
        (PARAGRAPHS * 30, "file", 2),
    ],
    ids=[
        "short",
        "with headings",
        "wrapped",
        "titled",
        "abstracts",
        "few",
        "short titled",
        "titles",
        "by line",
        "by file",
    ],
)
def test_text_files_are_documents_or_lists(tmp_path, lines, record, records):
    for name in ("a.txt", "b.txt"):
        write(tmp_path / name, "\n".join(lines))
    assert load(tmp_path, record=record).counts.records == records


@pytest.mark.parametrize(("repeats", "advice"), [(1, "set data.record=line"), (4, "set data.record=file")])
def test_the_output_names_the_other_way_to_read_text_files(stk, tmp_path, repeats, advice):
    for name in ("in/a.txt", "in/b.txt"):
        write(tmp_path / name, "\n".join(PARAGRAPHS * repeats))
    assert advice in stk("prepare", "data.path=in", "out=a.jsonl")


def test_a_folder_of_markdown_takes_one_line_of_output(stk, tmp_path):
    write(tmp_path / "in/a.md", "# A cell\n\nIt [*works*](https://example.org).\n")
    write(tmp_path / "in/b.md", "---\r\ntitle: 'A cell'\r\ndate: 2020-05-01\r\n---\r\n- It\r\n  `works`.\r\n")
    write(tmp_path / "in/c.md", "# A stack\n")
    write(tmp_path / "in/README.md", "About these")
    assert list_fields(load(tmp_path / "in"))[:2] == [(*CELL[:3], ""), CELL]
    assert "a.md and 2 more (Markdown document, utf-8)" in stk("prepare", "data.path=in", "out=a.jsonl")


def test_bibtex_is_read_as_bibtex_reads_it(tmp_path):
    text = (
        '@string{Gas = "hydrogen"}\n@STRING(both = gas # { and air})\n@comment{a note}\n'
        '@article{a, title = "C# on " # BOTH # {, \\texttt{run} \\textsf{in} \\mbox{one}}, year = 2020,\n'
        "abstract = {Iron\n@{silica} and\n  @SiO2 (shells) work}}\n@book{b,\ntitle = gas}"
    )
    assert list_fields(read(tmp_path / "a.bib", text)) == [
        ("C# on hydrogen and air, run in one", "", "Iron @silica and @SiO2 (shells) work", "2020"),
        ("hydrogen", "", "", ""),
    ]


def test_rarer_tags_stand_in_where_the_usual_ones_are_missing(tmp_path):
    assert read(tmp_path / "a.nbib", "PMID- 1\nTI  - A cell\nOAB - It works.\n").texts == ["A cell It works."]
    books = "TY  - BOOK\nBT  - Cells\nDA  - 2020/05/01\nER  -\n" * 3
    corpus = read(tmp_path / "a.ris", f"{books}TY  - CHAP\nTI  - A stack\nBT  - Cells\nPY  - 2019\nER  -\n")
    assert list_fields(corpus)[2:] == [("Cells", "", "", "2020"), ("A stack", "", "", "2019")]
