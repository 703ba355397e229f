"""Real two-layer encoders, small enough to train in a second."""

import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoModel, BertTokenizer

from tests.support.texts import TOPICS, WORDS, make_records, make_texts

_SHAPES = {
    "distilbert": {"dim": 32, "hidden_dim": 64, "n_layers": 2, "n_heads": 2},
    "modernbert": {"cls_token_id": 2, "sep_token_id": 3, "bos_token_id": 2, "eos_token_id": 3},
}


def build_model(folder, model_type):
    # RoBERTa and MPNet expect the padding token second.
    tokens = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *WORDS, "unused"]
    tokenizer = BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}, model_max_length=64)
    if model_type != "bert":
        tokenizer.model_input_names = ["input_ids", "attention_mask"]
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokens),
        max_position_embeddings=66,
        pad_token_id=1,
        **{**shape, **_SHAPES.get(model_type, {})},
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def tune_on_topics(source, folder):
    """Stands in for a published sentence encoder that already knows the topics."""
    model = SentenceTransformer(str(source), device="cpu").eval()
    features = model.preprocess(make_texts(100))
    topics = torch.tensor([list(TOPICS).index(record["topic"]) for record in make_records(100)])
    optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)
    for _ in range(25):
        torch.nn.functional.cross_entropy(model(dict(features))["sentence_embedding"], topics).backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save(str(folder), create_model_card=False)
    return folder
