"""What longer exports have that the look-alikes lack."""

import unicodedata

import pytest

from stk_train.corpus.cleaning import clean
from tests.support.corpora import list_fields, read


@pytest.mark.parametrize(
    ("field", "typed", "cleaned"),
    [
        ("title", "(FR) RÉSERVOIR\n(EN) A TANK", "A TANK"),
        ("abstract", "(DE) Ein Tank. (FR) Un réservoir.", "Ein Tank."),
        ("abstract", "Enteral nutrition (EN) is safe.", "Enteral nutrition (EN) is safe."),
        ("abstract", "(WO2019123456) Questel Machine translated Abstract\nIt works.", "It works."),
        ("title", "A cell. [References].", "A cell."),
        ("title", "A cell. [Review] [12 refs] [German]", "A cell."),
        ("title", "[A cell].", "[A cell]."),
        ("title", r"The \(\hbox {H}_2\) and $$\hbox {CO}_2$$ cell", "The H2 and CO2 cell"),
        ("abstract", "© 2020 The Authors Él método es rápido y barato.", "Él método es rápido y barato."),
        ("abstract", "It works. © 2019 Académie des sciences. Tous droits réservés.", "It works."),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_what_a_vendor_adds_leaves_the_text(field, typed, cleaned, form):
    assert clean(unicodedata.normalize(form, typed), field) == cleaned


def test_proquest_translations_inner_rules_and_years_in_the_citation(tmp_path):
    documents = [
        "A cell\n\nPublication info: Energy Vol. 2001, (Mar 2019): 1-4.\n\nAbstract (English): It works.\n\n"
        "Abstract (Spanish): Funciona.\n\nProQuest document ID: 1",
        f"News\n\nFull text: One.\n{'_' * 45}\nTwo.\n\nPublication year: 2020\n\nProQuest document ID: 2",
    ]
    text = "".join(f"{'_' * 60}\n{document}\n\n" for document in documents)
    assert list_fields(read(tmp_path / "a.txt", text)) == [
        ("A cell", "", "It works.", "2019"),
        ("News", "", "One. Two.", "2020"),
    ]


def test_a_pubmed_title_that_was_not_translated(tmp_path):
    text = (
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><Article><ArticleTitle>[Not Available].</ArticleTitle>"
        "<VernacularTitle>La pile</VernacularTitle></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"
    )
    assert read(tmp_path / "a.xml", text).texts == ["La pile"]
