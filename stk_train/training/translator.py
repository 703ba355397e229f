"""One direction of a sequence-to-sequence translation model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from stk_train.errors import UserError

_MAX_TOKENS = 256
# A Marian model with several target languages is told which by a token. Its code for Chinese is not zh.
_MARIAN_CODES = {"zh": "cmn_Hans"}


def check_translator(name: str) -> None:
    """Refuses the model `name` if its config cannot be loaded, or is not that of a sequence-to-sequence model."""
    with _loading(name):
        translates = AutoConfig.from_pretrained(name).is_encoder_decoder
    if not translates:
        raise UserError(f"translate.model: {name} is not a sequence-to-sequence model. Choose a translation model.")


class Translator:
    def __init__(self, name: str, source: str, target: str, device: torch.device) -> None:
        with _loading(name):
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            self.model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32).to(device)
        marker = f">>{_MARIAN_CODES.get(target, target)}<<"
        self.prefix = f"{marker} " if marker in self.tokenizer.get_vocab() else ""
        self.limit = min(_MAX_TOKENS, getattr(self.model.config, "max_position_embeddings", _MAX_TOKENS) - 1)
        self.start: dict[str, int] = {}
        # NLLB, M2M100 and mBART-50 begin each text with its language's token.
        if hasattr(self.tokenizer, "src_lang"):
            self._name_language(target)
            self.start["forced_bos_token_id"] = self.tokenizer("").input_ids[0]
            self._name_language(source)

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        """Greedy, so that a sentence has one translation."""
        prompts = [self.prefix + sentence for sentence in sentences]
        inputs = self.tokenizer(prompts, padding=True, truncation=True, max_length=self.limit, return_tensors="pt")
        outputs = self.model.generate(
            input_ids=inputs.input_ids.to(self.model.device),
            attention_mask=inputs.attention_mask.to(self.model.device),
            do_sample=False,
            num_beams=1,
            # A model that falls into a loop would otherwise hold up its whole batch.
            max_new_tokens=min(self.limit, 2 * inputs.input_ids.shape[1] + 10),
            **self.start,
        )
        return [text.strip() for text in self.tokenizer.batch_decode(outputs, skip_special_tokens=True)]

    def _name_language(self, code: str) -> None:
        if not {code, f"__{code}__"} & self.tokenizer.get_vocab().keys():
            raise UserError(
                f"translate.model has no language {code!r}. Set translate.source and translate.languages to its codes."
            )
        self.tokenizer.src_lang = code


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub client, the tokenizers and the weight readers share no error type.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"translate.model: {name} cannot be loaded ({reason})\n"
            "Check translate.model, translate.languages and the network; or set train.augment=mask, which needs none."
        ) from error
