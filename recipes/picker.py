"""Train the picker's head on a generator's frozen encoder, in about five minutes.

    python -m recipes.picker MODEL_FOLDER

It writes picker.safetensors into that folder. The head fits that encoder only: train it anew when the model changes.
"""

import random
import sys
from pathlib import Path

import torch
import torch.nn.functional as F

from qg.checkpoints.tensors import PICKER, write_tensors
from qg.roles.picker import LONGEST_ANSWER, Head, Piece, pieces, read
from qg.roles.writer import Writer
from qg.text import grouped, overlap
from recipes.written import Written, is_held_out, written

EPOCHS, PIECES_A_STEP, RATE = 7, 16, 1.5e-3
TARGETS = {1: 0.35, 2: 0.65, 3: 1.0}  # the worth of an answer, by its importance
UNMARKED_SHARE = 0.5  # of the time bold terms are hidden, so that the head does well on plain prose too

Example = tuple[Piece, torch.Tensor, list[tuple[int, int, float]]]  # with each answer's first token, length and worth


def answers(piece: Piece, item: Written) -> list[tuple[int, int, float]]:
    found = []
    for question, importance in zip(item.passage.questions, item.marks, strict=True):
        inside = [at for at, span in enumerate(piece.spans) if overlap(span, question.span)]
        first = next((at for at in inside if piece.may_start[at]), None)
        if first is not None and inside[-1] - first < LONGEST_ANSWER:
            found.append((first, inside[-1] - first, TARGETS[importance]))
    return found


def examples(writer: Writer) -> dict[bool, list[Example]]:
    """Those to train on, and under True those that are held out."""
    sections = grouped(written(), lambda item: item.section).values()
    own = [(p, items[p.passage]) for items in sections for p in pieces(writer, [i.passage for i in items], 10**6)]
    vectors = read(writer, [piece for piece, _ in own])
    found: dict[bool, list[Example]] = {False: [], True: []}
    for (piece, item), encoded in zip(own, vectors, strict=True):
        found[is_held_out(item.section)].append((piece, encoded.clone(), answers(piece, item)))
    return found


def loss(head: Head, batch: list[Example], marked: list[bool]) -> torch.Tensor:
    """The pieces lie end to end: no answer may reach from one into the next."""
    cues = torch.cat([p.cues * torch.tensor([keep, 1, 1, 1, 1]) for (p, _, _), keep in zip(batch, marked, strict=True)])
    may_start, may_end = (
        torch.cat([getattr(piece, name) for piece, _, _ in batch]) for name in ("may_start", "may_end")
    )
    starts, ends = head(torch.cat([vectors for _, vectors, _ in batch]), cues, may_end)
    wanted, offset, end_loss = torch.zeros_like(starts), 0, starts.new_zeros(())
    for piece, _, own in batch:
        for first, length, worth in own:
            wanted[offset + first] = worth
            if piece.may_end[first, length]:
                end_loss = end_loss - ends[offset + first, length]
        offset += len(piece.spans)
    start_loss = F.binary_cross_entropy_with_logits(starts[may_start], wanted[may_start], reduction="sum")
    return (start_loss + end_loss) / len(batch)


def train(data: dict[bool, list[Example]]) -> Head:
    torch.manual_seed(0)
    generator, head = random.Random(0), Head(data[False][0][1].shape[1])
    torch.nn.init.constant_(head.start.bias, -4.5)  # about one word in a hundred starts an answer
    steps = range(0, len(data[False]), PIECES_A_STEP)
    adam = torch.optim.AdamW(head.parameters(), RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, RATE, total_steps=EPOCHS * len(steps), pct_start=0.1)
    for epoch in range(EPOCHS):
        order = generator.sample(data[False], len(data[False]))
        for at in steps:
            batch = order[at : at + PIECES_A_STEP]
            loss(head.train(), batch, [generator.random() > UNMARKED_SHARE for _ in batch]).backward()
            torch.nn.utils.clip_grad_norm_(head.parameters(), 5.0)
            adam.step()
            schedule.step()
            adam.zero_grad()
        with torch.no_grad():
            held_out = [float(loss(head.eval(), data[True], [bold] * len(data[True]))) for bold in (False, True)]
        print(f"epoch {epoch + 1}: held-out loss {held_out[0]:.2f} on plain prose, {held_out[1]:.2f} with bold terms")
    return head


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    head = train(examples(Writer(folder, "auto", "cpu")))
    write_tensors(folder / PICKER, {name: weight.half() for name, weight in head.state_dict().items()})
