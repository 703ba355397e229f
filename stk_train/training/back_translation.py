"""Paraphrases by translating there and back, a sentence at a time. Every finished batch is kept on disk."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from accelerate.utils import gather_object

from stk_train.config.training import TranslateConfig
from stk_train.console import progress, say
from stk_train.encoder.names import digest_model
from stk_train.errors import UserError
from stk_train.han import HAN
from stk_train.hardware import Hardware
from stk_train.training.translator import Translator, check_translator

_CODES = {"english": "en", "chinese": "zh"}
_LANGUAGES = {"en": ("de", "fr", "es")}
_THROUGH_ENGLISH = ("en", "en+de", "en+fr")
_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?])\s+(?=[A-Z])")
_WORD = re.compile(rf"[{HAN}]|[^\s{HAN}]+")
_LOCK_WAIT_SECONDS = 600


def plan_routes(config: TranslateConfig, language: str) -> list[list[str]]:
    """The languages that each paraphrase passes through, from the source back to it, as `config` says.

    The corpus's `language` is the source, unless `config` names one. It checks that the models exist.
    """
    source = _CODES.get(language) if config.source == "auto" else config.source
    if not source:
        raise UserError("The corpus is not plainly English or Chinese. Name its language, such as translate.source=de.")
    ways = [[source, *way.split("+")] for way in config.languages or _LANGUAGES.get(source, _THROUGH_ENGLISH)]
    routes = [way + way[-2::-1] for way in ways]
    for name in dict.fromkeys(_fill(config.model, *leg) for route in routes for leg in pairwise(route)):
        check_translator(name)
    return routes


def back_translate(
    config: TranslateConfig, routes: list[list[str]], texts: Sequence[str], words: int, hardware: Hardware
) -> list[list[str]]:
    """For each route, a paraphrase of each text: of as many sentences as hold its first `words` words."""
    if not routes:
        return []
    split = [_take_sentences(text, words) for text in texts]
    originals = list(dict.fromkeys(sentence for sentences in split for sentence in sentences))
    cache = (config.cache or Path("checkpoints").absolute()) / "translations.sqlite"
    say(f"Back-translating {len(originals):,} sentences {len(routes)} ways. Translations are kept in {cache}")
    paraphrases = []
    for route in routes:
        sentences = mine = originals[hardware.share]
        for source, target in pairwise(route):
            try:
                sentences = _translate(config, source, target, sentences, cache, hardware)
            except sqlite3.DatabaseError as error:
                raise UserError(f"{cache} cannot be used ({error}). Set translate.cache to another folder.") from None
        returned = dict(gather_object(list(zip(mine, sentences, strict=True))))
        paraphrases.append([" ".join(map(returned.__getitem__, parts)).strip() for parts in split])
    return paraphrases


def _translate(
    config: TranslateConfig, source: str, target: str, sentences: list[str], cache: Path, hardware: Hardware
) -> list[str]:
    name, prompt = _fill(config.model, source, target), _fill(config.prompt, source, target)
    leg = [digest_model(name), source, target, prompt]
    keys = {one: hashlib.sha256(json.dumps([*leg, one]).encode()).digest() for one in sentences if one}
    cache.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache, timeout=_LOCK_WAIT_SECONDS)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS translations (key BLOB PRIMARY KEY, text TEXT)")

        def look_up(sentence: str) -> tuple[str] | None:
            return store.execute("SELECT text FROM translations WHERE key = ?", [keys[sentence]]).fetchone()

        if missing := sorted((one for one in keys if not look_up(one)), key=len, reverse=True):
            translate = Translator(name, source, target, hardware.accelerator.device)
            with progress(f"Translating {source} to {target}", len(missing), "sentence") as bar:
                for start in range(0, len(missing), config.batch_size):
                    batch = missing[start : start + config.batch_size]
                    done = zip(batch, translate([prompt.replace("{text}", one) for one in batch]), strict=True)
                    with store:
                        entries = [(keys[one], text) for one, text in done]
                        store.executemany("INSERT OR IGNORE INTO translations VALUES (?, ?)", entries)
                    bar.update(len(batch))
        return [found[0] if one and (found := look_up(one)) else "" for one in sentences]


def _take_sentences(text: str, words: int) -> list[str]:
    """Translation models are trained on single sentences, and drop parts of a longer input."""
    taken = []
    for sentence in filter(None, map(str.strip, _SENTENCE_END.split(text))):
        taken.append(sentence)
        if (words := words - len(_WORD.findall(sentence))) <= 0:
            break
    return taken


def _fill(template: str, source: str, target: str) -> str:
    return template.replace("{source}", source).replace("{target}", target)
