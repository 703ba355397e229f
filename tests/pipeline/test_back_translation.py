import pytest
import torch
from transformers import M2M100Config, M2M100ForConditionalGeneration, MarianMTModel, MarianTokenizer, NllbTokenizer

from stk_train.config.training import TranslateConfig
from stk_train.errors import UserError
from stk_train.training.back_translation import back_translate, plan_routes
from stk_train.training.translator import Translator
from tests.pipeline.test_processes import read_steps, run_two
from tests.pipeline.test_recipes import SHORT, make_trainer
from tests.support.texts import make_texts
from tests.support.translators import build_translators

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return build_translators(tmp_path_factory.mktemp("marian"), ["en-de", "de-en", "en-fr", "fr-en", "en-zh", "zh-en"])


def test_each_needed_sentence_goes_there_and_back(models, hardware, tmp_path):
    def translate(leg, sentence):
        folder = models.replace("{source}-{target}", leg)
        tokenizer = MarianTokenizer.from_pretrained(folder)
        inputs = tokenizer(sentence, return_tensors="pt", truncation=True, max_length=11)
        output = MarianMTModel.from_pretrained(folder).generate(**inputs, max_new_tokens=11)
        return tokenizer.decode(output[0], skip_special_tokens=True)

    config = TranslateConfig(model=models, languages="de", cache=tmp_path)
    texts = ["coal slag tar. Then light lamp dye. And this is past the cut.", "anode stack"]
    (found,) = back_translate(config, plan_routes(config, "english"), texts, 5, hardware)
    back = [translate("de-en", translate("en-de", one)) for one in ("coal slag tar.", "Then light lamp dye.", texts[1])]
    assert found == [f"{back[0]} {back[1]}", back[2]]
    assert len(set(back)) > 1


def test_chinese_goes_through_english(models):
    routes = plan_routes(TranslateConfig(model=models), "chinese")
    assert ["-".join(route) for route in routes] == ["zh-en-zh", "zh-en-de-en-zh", "zh-en-fr-en-zh"]
    assert Translator(models.format(source="en", target="zh"), "en", "zh", CPU).prefix == ">>cmn_Hans<< "


def test_a_multilingual_model_is_told_both_languages(tmp_path):
    tokenizer = NllbTokenizer(extra_special_tokens=["eng_Latn", "deu_Latn"])
    shape = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    M2M100ForConditionalGeneration(M2M100Config(vocab_size=len(tokenizer), **shape)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    translator = Translator(str(tmp_path), "deu_Latn", "eng_Latn", CPU)
    codes = [translator.tokenizer("").input_ids[0], translator.start["forced_bos_token_id"]]
    assert tokenizer.convert_ids_to_tokens(codes) == ["deu_Latn", "eng_Latn"]
    with pytest.raises(UserError, match="no language 'de'"):
        Translator(str(tmp_path), "eng_Latn", "de", CPU)


def test_an_interrupted_translation_resumes(models, hardware, tmp_path, monkeypatch):
    translate, batches = Translator.__call__, []

    def fail_in_the_third(self, sentences):
        batches.append(sentences)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return translate(self, sentences)

    def run(cache):
        config = TranslateConfig(model=models, batch_size=2, cache=tmp_path / cache)
        return back_translate(config, [["en", "de", "en"]], make_texts(8), 30, hardware)

    expected = run("unbroken")
    monkeypatch.setattr(Translator, "__call__", fail_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        run("broken")
    assert run("broken") == expected
    assert (batches.count(batches[0]), batches.count(batches[1]), batches.count(batches[2])) == (1, 1, 2)
    batches.clear()
    assert (run("broken"), batches) == (expected, [])


def test_two_processes_share_the_translating_and_follow_one(quick, models, hardware, tmp_path):
    method = ["recipe=scl", "train.augment=paraphrase", f"translate.model={models}", "translate.languages=de,fr"]
    arguments = [*quick, *SHORT, *method, "train.dropout=0", "select.by=map_silhouette"]
    run_two(tmp_path, ["train", *arguments])
    expected = [done.loss for done in make_trainer(hardware, *arguments, f"translate.cache={tmp_path}").train()]
    assert read_steps(tmp_path / "run")[:, 0] == pytest.approx(expected, rel=2e-3)
