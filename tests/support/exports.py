"""Invented records, as each database would export them."""

import csv
import io

import openpyxl

ENGLISH = [
    ("Nickel foam anodes for alkaline cells", "anode; nickel", "The foam is etched, and loses 5% less heat.", "2021"),
    ("A ceramic burner for small reformers", "burner; steam", "Flue gas warms the feed before it burns.", "2019"),
]
CHINESE = [
    ("泡沫镍阳极的制备", "阳极; 泡沫镍", "将泡沫镍酸洗后电镀，所得阳极的过电位较低。", "2021"),
    ("小型重整器的陶瓷燃烧室", "燃烧室; 水蒸气", "烟气先预热原料，再排出燃烧室。", "2019"),
]
RECORDS = [
    {"id": f"P{number}", "title": title, "abstract": abstract, "year": 2017 + 2 * number, "cited": number}
    for number, (title, abstract) in enumerate(
        {
            "Nickel foam anodes for alkaline cells": "The foam is etched in acid and plated at 60 °C, so that the "
            "anode needs less voltage and loses less heat than a plain mesh does.",
            "A ceramic burner for small reformers": "Flue gas warms the feed before it burns, and a porous tile "
            "spreads the flame over the whole wall of the tube that holds the catalyst.",
            "A lined tank for compressed gas": "A thin liner of resin keeps the gas away from the wound fibres, "
            "which carry the load when the tank is filled to its highest pressure.",
        }.items(),
        1,
    )
]


def as_table(rows, separator=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(rows)
    return text.getvalue()


def as_workbook(**sheets):
    workbook, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(content)
    return content.getvalue()


def fill(template, records, head="", end=""):
    """In a template T, K, A and Y are the fields, K1 and K2 the single keywords, and N the record's number."""
    filled = []
    for number, (title, keywords, abstract, year) in enumerate(records, 1):
        values = dict(zip(("K1", "K2"), keywords.split("; "), strict=True))
        text = template
        for name, value in (values | {"T": title, "K": keywords, "A": abstract, "Y": year, "N": str(number)}).items():
            text = text.replace(f"«{name}»", value)
        filled.append(text)
    return head + "".join(filled) + end


def fill_rows(header, template, records):
    return [header.split("|"), *(fill(template, [record]).split("|") for record in records)]


def _wrap(text, indent):
    return text.replace(" for ", f" for\n{indent}").replace(", and ", f",\n{indent}and ")


_WOS = "PT J\nAU Nobody, A\n   Noone, B\nTI «T»\nDE «K»\nID HEAT\nAB «A» (C) 2020 A Press.\nPY «Y»\nUT WOS:«N»\nER\n\n"
_DERWENT = (
    "PT P\nPN XX2001«N»-A\nTI «T»\nDE «K»\nAB    NOVELTY - «A»\nDS XX1-A: \nXX2-A1: \nPD XX2001-A   2 Jan «Y»\nER\n"
)
_CNKI_HEADER = "SrcDatabase-来源库|Title-题名|Keyword-关键词|Summary-摘要|PubTime-发表时间"

TEXTS = {
    "wos.txt": (ENGLISH, _wrap(fill(_WOS, ENGLISH, "FN A Web of Science\nVR 1.0\n", "EF"), "   ")),
    "converted.ciw": (ENGLISH, fill(_WOS, ENGLISH)),
    "derwent.txt": (ENGLISH, _wrap(fill(_DERWENT, ENGLISH, "FN Derwent\nVR 1.0\n", "EF"), "")),
    "wos_tab.txt": (ENGLISH, fill("J\t«T»\t«K»\tHEAT\t«A»\t«Y»\t\n", ENGLISH, "PT\tTI\tDE\tID\tAB\tPY\n")),
    "scopus.ris": (
        ENGLISH,
        fill("TY  - JOUR\nTI  - «T»\nAB  - «A»\nKW  - «K1»\nKW  - «K2»\nPY  - «Y»\nER  -\n", ENGLISH),
    ),
    "embase.ris": (ENGLISH, fill("TY  - JOUR\nY1  - «Y»//\nT1  - «T»\nKW  - «K1»\n«K2»\nN2  - «A»\nER  - \n", ENGLISH)),
    "pubmed.nbib": (
        ENGLISH,
        _wrap(fill("PMID- «N»\nDP  - «Y» Jan\nTI  - «T»\nAB  - «A»\nOT  - «K1»\nOT  - «K2»\n\n", ENGLISH), " " * 6),
    ),
    "scopus.bib": (
        ENGLISH,
        fill(
            "@ARTICLE{same,\ntitle={{«T»}},\nyear=«Y»,\nabstract={«A»},\n"
            "author_keywords={«K»},\nnote={a},note={b},\n}\n",
            ENGLISH,
        ),
    ),
    "wanfang.bib": (
        CHINESE,
        fill("@article{\ntitle={«T»},\nkeywords={«K»},\nabstract={«A»},\nyear={«Y»}\n}\n", CHINESE),
    ),
    "scopus.csv": (
        ENGLISH,
        fill(
            '"«T»",«Y»,"«A» © «Y» A Press.","«K»",a,b,Scopus\n',
            ENGLISH,
            "Title,Year,Abstract,Author Keywords,Funding Text 1,Source\n",
        ),
    ),
    "lens.csv": (
        ENGLISH,
        as_table(
            fill_rows(
                "Lens ID|Title|Publication Year|Source Title|Abstract|Keywords",
                "000-1|«T»|«Y»|J|<jats:p>«A»</jats:p>|«K»",
                ENGLISH,
            )
        ),
    ),
    "refworks.txt": (
        CHINESE,
        fill("RT Journal Article\nSR 1\nT1 «T»\nYR «Y»\nvo \nK1 «K1»;«K2»\nAB <正>«A»\nDS CNKI\n\n", CHINESE),
    ),
    "two_languages.txt": (
        CHINESE,
        fill("RT Thesis\nT1 «T»\nT1 A title\nYR «Y»\nK1 «K»\nAB «A»\nAB It works.\n", CHINESE),
    ),
    "endnote.txt": (CHINESE, fill("%0 Thesis\n%A 某甲\n%+ 某校\n%T «T»\n%D «Y»\n%K «K»\n%X «A»\n%W CNKI\n\n", CHINESE)),
    "cnki.net": (
        CHINESE,
        fill(
            "{Reference Type}: Thesis\n{Title}: «T»\n{Author Address}: 某校\r\r\n,某市\n"
            "{Year}: «Y»\n{Keywords}: «K1»;;«K2»\n{Abstract}: «A»\n",
            CHINESE,
        ),
    ),
    "wanfang.NET": (
        CHINESE,
        fill(
            "{Reference Type}: Thesis\n{Title}: «T»\n{Translated Title}: A title\n"
            "{Year}: «Y»\n{Keywords}: «K1»\n{Keywords}:  «K2»\n{Abstract}: «A»\n\n",
            CHINESE,
        ),
    ),
    "estudy.txt": (
        CHINESE,
        fill(
            "DataType: 1\nTitle-题名: «T»\nPubTime-出版时间: «Y»-01-18\nKeyword-关键词: «K»\n"
            "Summary-摘要: «A»\nSrcDatabase-来源库: 期刊\n",
            CHINESE,
        ),
    ),
    "estudy.eln": (
        CHINESE,
        fill(
            "<DATA><Title>«T»</Title><Year>«Y»</Year><Keyword>«K»</Keyword><Summary>«A»</Summary></DATA>",
            CHINESE,
            '<?xml version="1.0" encoding="utf-8"?><DATASET>',
            "</DATASET>",
        ),
    ),
    "cnki_custom.txt": (
        CHINESE,
        fill(
            "SrcDatabase-来源库: 期刊\nTitle-题名: «T»\nKeyword-关键词: «K»\nSummary-摘要: «A»\n"
            "Year-年: «Y»\nDOI-DOI: 10.1/«N»\n",
            CHINESE,
        ),
    ),
    "cnki.xls": (
        CHINESE,
        fill(
            "<tr><td>期刊</td><td> «T» </td><td>«K1»;;«K2»</td><td>«A»</td><td>«Y»-09-01</td></tr>\n",
            CHINESE,
            f"<html><body><table><tr><td>{_CNKI_HEADER.replace('|', '</td><td>')}</td></tr>",
            "</table></body></html>",
        ),
    ),
    "list.json": (
        ENGLISH,
        fill('{"title": "«T»", "keywords": ["«K1»", "«K2»"], "abstract": "«A»", "year": «Y»},', ENGLISH, "[")[:-1]
        + "]",
    ),
}

PATSNAP = fill_rows(
    "序号|公开(公告)号|公开(公告)日|标题(译)(简体中文)|标题(译)(English)|摘要(译)(简体中文)|摘要(译)(English)|关键词",
    "1|XX1A|«Y»-07-31|«T»|A title|«A»|It works well.|«K»",
    CHINESE,
)
WORKBOOKS = {
    "patsnap.XLSX": (CHINESE, PATSNAP),
    "incopat.xlsx": (
        CHINESE,
        fill_rows(
            "公开（公告）日\n（如为“授权”）|标题 (中文)|标题 (英文)|摘要 (中文)|摘要 (英文)|关键词",
            "«Y»0731|«T»|A title|«A»|-|«K»",
            CHINESE,
        ),
    ),
    "savedrecs.xls": (
        ENGLISH,
        fill_rows("Article Title|Author Keywords|Abstract|Publication Year", "«T»|«K»|«A»|«Y»", ENGLISH),
    ),
}
