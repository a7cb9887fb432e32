"""The k largest of very many values, in two stages.

`topk` compares values one at a time, while a plain maximum uses the processor's vector instructions. The k largest
values must lie in the k chunks with the largest maxima, so only those chunks need `topk`.
"""

import torch
from torch import Tensor

CHUNK = 128


def largest(values: Tensor, k: int, offsets: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The k best of values + offsets in each table, best first: their sums, rows and columns, each (tables, k).

    `values` is (tables, rows, columns) and `offsets` is (tables, rows).
    """
    tables, rows, columns = values.shape
    offsets = values.new_zeros(tables, rows) if offsets is None else offsets
    whole = columns // CHUNK * CHUNK
    maxima = values[:, :, :whole].unflatten(2, (whole // CHUNK, CHUNK)).amax(dim=3)  # (tables, rows, chunks)
    if whole < columns:
        maxima = torch.cat([maxima, values[:, :, whole:].amax(dim=2, keepdim=True)], dim=2)
    chunks = maxima.shape[2]
    best = (maxima + offsets[:, :, None]).flatten(1).topk(min(k, rows * chunks)).indices  # (tables, k)

    row = best // chunks
    column = (best % chunks * CHUNK)[:, :, None] + torch.arange(CHUNK, device=values.device)  # (tables, k, CHUNK)
    cells = (row[:, :, None] * columns + column.clamp(max=columns - 1)).flatten(1)
    sums = values.flatten(1).gather(1, cells).view_as(column) + offsets.gather(1, row)[:, :, None]
    top = sums.masked_fill_(column >= columns, -torch.inf).flatten(1).topk(min(k, rows * columns))
    cell = cells.gather(1, top.indices)
    return top.values, cell // columns, cell % columns
