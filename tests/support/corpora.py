"""Writes a file and reads it as a corpus."""

from stk_train.config.schema import DataConfig
from stk_train.corpus.prepare import load_corpus


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(path, **settings):
    return load_corpus(DataConfig(path=path, **settings))


def read(path, content, whole_folder=False, **settings):
    write(path, content)
    return load(path.parent if whole_folder else path, **settings)


def list_fields(corpus):
    return [(row["title"], row["keywords"], row["abstract"], row["year"]) for row in corpus.prepared]
