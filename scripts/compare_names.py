"""Measures how near the topics' names lie to their classes' names, beside BERTopic's way of naming.

python scripts/compare_names.py RUN ...

Each RUN has a column `label` that holds the classes' names, unless it is of wos.jsonl. Both methods name the same
topics: those of the level with the nearest number to the classes'.
The judge is an encoder that had no part in making them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from stk_train.report.finished_run import read_finished_run
from stk_train.report.tables import Row, format_markdown
from stk_train.topics.naming import Topic, describe_topics

_JUDGE = "sentence-transformers/all-mpnet-base-v2"
# The copy of Web of Science has only numbers, "field.class". These names are model-labelled, from each class's texts.
_WOS_FIELDS = (
    "computer vision, machine learning, network security, cryptography, operating systems",
    "electricity, , electrical circuits, voltage law, digital control",
    "prejudice, social cognition, person perception, nonverbal communication, prosocial behavior",
    "computer-aided design, hydraulics, manufacturing engineering, machine design, fluid mechanics",
    "ambient intelligence, geotextile, remote sensing, rainwater harvesting, water pollution",
    "addiction, allergies, Alzheimer's disease, ankylosing spondylitis, anxiety",
    "molecular biology, cell biology, human metabolism, immunology, genetics",
)
_WOS_CLASSES = {
    f"{field}.{number}": name
    for field, names in enumerate(_WOS_FIELDS)
    for number, name in enumerate(names.split(", "))
}


def name_by_class_tfidf(documents: list[str], stop_words: str | None) -> list[str]:
    """BERTopic's default name for each topic, whose texts are joined in `documents`: four words by c-TF-IDF."""
    counts = (vectorizer := CountVectorizer(stop_words=stop_words)).fit_transform(documents).toarray()
    weights = normalize(counts, "l1") * np.log(1 + counts.sum(axis=1).mean() / counts.sum(axis=0))
    return [" ".join(vectorizer.get_feature_names_out()[row.argsort()[:-5:-1]]) for row in weights]


def score(folder: str, judge: SentenceTransformer) -> Row:
    """The mean cosine, by `judge`, between each topic's name and its commonest class's, in the run in `folder`."""
    run = read_finished_run(Path(folder))
    records, tree, once = run.records, run.tree, run.records.families
    table = pd.DataFrame(
        {"text": records.list_texts(once), "label": records.source["label"].take(records.first_rows[once]).to_pylist()}
    )
    if run.result.corpus.file == "wos.jsonl":
        table["label"] = table["label"].map(_WOS_CLASSES)
    depth = min(range(len(tree.levels)), key=lambda one: abs(len(tree.levels[one]) - table["label"].nunique()))
    drafts = [[Topic(number=one.number) for one in level] for level in tree.levels]
    topics = describe_topics(run.store.read_vectors(records), records, tree.assignment.labels, drafts)[depth]
    groups = table.groupby(tree.assignment.labels[depth, once])
    classes, documents = (
        groups["label"].agg(lambda own: own.mode()[0].replace("_", " ")),
        groups["text"].agg(" ".join).tolist(),
    )
    methods = {
        "ours": [one.name for one in topics],
        "c-TF-IDF": name_by_class_tfidf(documents, None),
        "without stop words": name_by_class_tfidf(documents, "english"),
    }
    truth = judge.encode(classes.tolist())
    means = {name: judge.similarity_pairwise(judge.encode(one), truth).mean() for name, one in methods.items()}
    return {"set": run.result.corpus.file, "topics": len(topics), **{name: f"{one:.3f}" for name, one in means.items()}}


if __name__ == "__main__":
    model = SentenceTransformer(_JUDGE)
    print(format_markdown([score(folder, model) for folder in sys.argv[1:]]))
