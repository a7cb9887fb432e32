"""transformers' beam search and span answers, wrapped to give what qg gives."""

import torch


def pad(rows, value=0):
    width = max(map(len, rows))
    ids = torch.tensor([list(row) + [value] * (width - len(row)) for row in rows])
    return ids, torch.arange(width) < torch.tensor([len(row) for row in rows])[:, None]


@torch.no_grad()
def generate(model, sources, beams, returns, length_penalty, no_repeat_ngram, max_length, min_length=0, **more):
    """For each source, its best (tokens, score), without the start token and cut after the end token."""
    ids, mask = pad(sources, model.config.pad_token_id)
    search = dict(length_penalty=length_penalty, early_stopping=more.get("early_stopping", True)) if beams > 1 else {}
    found = model.generate(
        input_ids=ids.to(model.device),
        attention_mask=mask.long().to(model.device),
        num_beams=beams,
        num_return_sequences=returns,
        no_repeat_ngram_size=no_repeat_ngram,
        min_length=min_length,
        max_length=max_length,
        return_dict_in_generate=more.get("scores", False),
        output_scores=more.get("scores", False),
        **search,
    )
    rows = getattr(found, "sequences", found)[:, 1:].tolist()
    scores = found.sequences_scores.tolist() if hasattr(found, "sequences_scores") else [None] * len(rows)
    end = model.config.eos_token_id
    best = [(row[: row.index(end) + 1] if end in row else row, score) for row, score in zip(rows, scores, strict=True)]
    return [best[at : at + returns] for at in range(0, len(best), returns)]


def generate_sorted(model, sources, rows, **options):
    """`generate` in batches of about `rows` beams, each of sources of like length."""
    order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
    size, found = max(1, rows // options["beams"]), {}
    for batch in (order[at : at + size] for at in range(0, len(order), size)):
        found |= zip(batch, generate(model, [sources[i] for i in batch], **options), strict=True)
    return [found[i] for i in range(len(sources))]


@torch.no_grad()
def answer(model, tokenizer, pairs, batch_size=8):
    """The question-answering pipeline of transformers 4.28: (text, start, score, no-answer score) for each pair."""
    windows = tokenizer(
        [question for question, _ in pairs],
        [context for _, context in pairs],
        truncation="only_second",
        max_length=384,
        stride=128,
        return_overflowing_tokens=True,
    )
    best, null = [("", 0, -1.0)] * len(pairs), [1.0] * len(pairs)
    order = sorted(range(len(windows.input_ids)), key=lambda i: len(windows.input_ids[i]))
    for at in range(0, len(order), batch_size):
        batch = order[at : at + batch_size]
        ids, mask = pad([windows.input_ids[i] for i in batch], tokenizer.pad_token_id)
        inputs = dict(input_ids=ids, attention_mask=mask.long())
        if model.config.model_type == "bert":
            inputs["token_type_ids"] = pad([windows[i].type_ids for i in batch])[0]
        output = model(**{name: tensor.to(model.device) for name, tensor in inputs.items()})
        both = output.start_logits.cpu(), output.end_logits.cpu()
        for row, i in enumerate(batch):
            window, pair = windows[i], windows.overflow_to_sample_mapping[i]
            hidden = torch.tensor([False] + [part != 1 for part in window.sequence_ids[1:]])
            start, end = (logits[row, : len(hidden)].float().masked_fill(hidden, -10000).softmax(0) for logits in both)
            null[pair] = min(null[pair], float(start[0] * end[0]))
            start[0] = end[0] = 0
            scores = torch.outer(start, end).triu().tril(14)
            first, last = divmod(int(scores.argmax()), len(hidden))
            if scores[first, last] > best[pair][2]:
                begin = window.word_to_chars(window.token_to_word(first), 1)[0]
                stop = window.word_to_chars(window.token_to_word(last), 1)[1]
                best[pair] = (pairs[pair][1][begin:stop], begin, float(scores[first, last]))
    return [(*found, score) for found, score in zip(best, null, strict=True)]
