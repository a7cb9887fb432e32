"""Tiny models with random weights, in each shape that qg reads, built and saved by transformers."""

import json
import shutil

import torch
import transformers as hf
from huggingface_hub import hf_hub_download

T5 = dict(vocab_size=32128, d_model=16, d_kv=6, num_heads=2, d_ff=24, num_layers=2, decoder_start_token_id=0)
BART = dict(
    d_model=16,
    encoder_layers=2,
    decoder_layers=2,
    encoder_attention_heads=2,
    decoder_attention_heads=4,
    encoder_ffn_dim=24,
    decoder_ffn_dim=20,
    init_std=0.2,
)
BERT = dict(hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=24, initializer_range=0.3)


def slovak_tokenizer():
    """Built like Slovak T5's: a Unigram tokenizer.json with plain normalisers and no SentencePiece file."""
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

    from tests.oracles.texts import SLOVAK

    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Nmt(), normalizers.NFKC(), normalizers.Replace(Regex(" {2,}"), " "), normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.Punctuation()]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    alphabet = list("abcdefghijklmnopqrstuvwxyz:?")
    trainer = trainers.UnigramTrainer(
        vocab_size=300,
        special_tokens=["<pad>", "</s>", "<unk>"],
        unk_token="<unk>",
        initial_alphabet=alphabet,
        show_progress=False,
    )
    tokenizer.train_from_iterator(SLOVAK * 3, trainer)
    return tokenizer


def build(kind, folder, kobart=None):
    torch.manual_seed(0)
    tokenizer, change = "google-t5/t5-small", {}
    if kind == "t5":
        model = hf.T5ForConditionalGeneration(hf.T5Config(**T5))
    elif kind == "slovak":  # gated GELU with a tied head, and no word of tying in its config
        tokenizer, change = None, {"tie_word_embeddings": None, "scale_decoder_outputs": None}
        model = hf.T5ForConditionalGeneration(
            hf.T5Config(**T5 | dict(vocab_size=len(slovak_tokenizer().get_vocab()) + 1), feed_forward_proj="gated-gelu")
        )
    elif kind == "mt5":
        model, change = (
            hf.MT5ForConditionalGeneration(hf.MT5Config(**T5, num_decoder_layers=3)),
            {"tie_word_embeddings": False},
        )
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    elif kind == "bart":
        tokenizer, model = "facebook/bart-base", hf.BartForConditionalGeneration(hf.BartConfig(**BART))
        model.generation_config.update(forced_bos_token_id=0, forced_eos_token_id=2)
    elif kind == "kobart":  # the real config, made narrow
        settings = (
            json.loads((kobart / "config.json").read_text())
            | BART
            | dict(decoder_start_token_id=1, forced_eos_token_id=1)
        )
        tokenizer, model = None, hf.BartForConditionalGeneration(hf.BartConfig(**settings))
    elif kind == "bert":
        tokenizer, model = (
            "distilbert/distilbert-base-cased-distilled-squad",
            hf.BertForQuestionAnswering(hf.BertConfig(**BERT, vocab_size=28996)),
        )
    else:
        assert kind == "roberta"
        config = hf.RobertaConfig(**BERT, vocab_size=50265, max_position_embeddings=514, type_vocab_size=1)
        tokenizer, model = "facebook/bart-base", hf.RobertaForQuestionAnswering(config)
    with torch.no_grad():
        for weight in model.parameters():  # norms start at one and biases at zero, which would hide a mix-up
            if weight.dim() == 1:
                weight.add_(torch.randn_like(weight) * 0.1)
    model.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text()) | change
    (folder / "config.json").write_text(json.dumps({key: value for key, value in config.items() if value is not None}))
    if kind == "slovak":
        slovak_tokenizer().save(str(folder / "tokenizer.json"))
    else:
        shutil.copyfile(
            hf_hub_download(tokenizer, "tokenizer.json") if tokenizer else kobart / "tokenizer.json",
            folder / "tokenizer.json",
        )
