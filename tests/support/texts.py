"""Invented records with five planted topics."""

import csv
import json
import random

import numpy as np

TOPICS = {
    "electrolysis": "anode cathode stack voltage electrolyte current iridium alkaline plate gasket power cell",
    "reforming": "methane steam burner furnace tube shift methanol flue coke sulfur natural reformer",
    "gasification": "coal slag tar char ash wood gasifier syngas waste fluidised cyclone pellet",
    "photocatalysis": "light titania photon bandgap solar nitride quantum visible lamp dye semiconductor sun",
    "fermentation": "bacteria sludge culture glucose algae strain broth enzyme anaerobic starch biofilm inoculum",
}
SHARED = "a the of and for with hydrogen method device system gas water heat pressure yield feed outlet reactor"
WORDS = " ".join([*TOPICS.values(), SHARED]).split()
CHINESE = "一种制氢储装置电解水催化剂合金材料及其备方法系统燃池反应器"


def make_records(count, seed=0):
    generator = random.Random(seed)
    records = []
    for index in range(count):
        topic = list(TOPICS)[index % len(TOPICS)]
        words = TOPICS[topic].split() * 4 + SHARED.split()
        title = " ".join(generator.choices(words, k=4))
        abstract = " ".join(generator.choices(words, k=generator.randint(8, 24)))
        records.append({"id": f"{index:05}", "title": title, "abstract": abstract, "topic": topic})
    return records


def make_texts(count):
    return [f"{record['title']} {record['abstract']}" for record in make_records(count)]


def open_with_notice(text):
    generator = random.Random(text)
    lawyer = "".join(generator.choices("abcdefgh", k=8))
    return (
        f"Earlier filings. This text rests on filing {generator.randrange(10**6)}, which was handed in by {lawyer}, "
        "and takes over all that it says. Nothing in the examples narrows the claims, and a heading has no legal "
        f"weight. Whoever reads on accepts these terms, as far as the law of the land allows. {text}"
    )


def make_chinese_records(count):
    generator = random.Random(0)
    return [{"text": "".join(generator.choices(CHINESE, k=20))} for _ in range(count)]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_steps(folder):
    rows = read_jsonl(folder / "metrics.jsonl")
    return np.array([[row["train/loss"], row["train/gradient_norm"]] for row in rows if "train/loss" in row])


def assert_same_places(rows, expected):
    """Two tables of `assign` agree in every cell, but for the rounding of the points."""
    assert [row | {"x": "", "y": ""} for row in rows] == [row | {"x": "", "y": ""} for row in expected]
    points = [np.float32([[row[axis] or "nan" for axis in "xy"] for row in table]) for table in (rows, expected)]
    np.testing.assert_allclose(*points, atol=1e-3 * np.nanmax(np.abs(points[1])))
