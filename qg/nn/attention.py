"""Attention: each token takes a weighted mean of other tokens' values, weighted by how its query meets their keys.

attention(Q, K, V) = softmax(Q Kᵀ × scale + bias) V
"""

from torch import Tensor, nn

from qg.hardware.attention import or_a_faster_kernel
from qg.nn.layers import Linear, dropout
from qg.nn.rows import Rows
from qg.nn.scope import Scope
from qg.nn.shape import Shape


def attention_weights(query: Tensor, key: Tensor, bias: Tensor, scale: float) -> Tensor:
    """(rows, heads, queries, keys); each query's weights add up to 1."""
    scaled = query if scale == 1 else query * scale
    return (scaled @ key.mT).float().add_(bias).softmax(dim=-1).to(query.dtype)


@or_a_faster_kernel
def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, scale: float, dropout_rate: float) -> Tensor:
    return dropout(attention_weights(query, key, bias, scale), dropout_rate, training=True) @ value


class Attention(nn.Module):
    """Self-attention or, with `cross`, attention from a decoder to the encoder's output."""

    def __init__(self, shape: Shape, layer: int, cross: bool = False) -> None:
        super().__init__()
        self.shape, self.layer, self.cross = shape, layer, cross
        self.scale = shape.head_width**-0.5 if shape.scaled_attention else 1.0
        inner = shape.heads * shape.head_width
        # Projections of the same input are one matrix: one large product is faster than three small ones.
        if cross:
            self.query = Linear(shape.width, inner, shape.bias)
            self.key_value = Linear(shape.width, 2 * inner, shape.bias)
        else:
            self.query_key_value = Linear(shape.width, 3 * inner, shape.bias)
        self.output = Linear(inner, shape.width, shape.bias)

    def forward(self, x: Tensor, scope: Scope) -> Tensor:
        query, key, value, bias = self.project(x, scope)
        mixed = attend(query, key, value, bias, self.scale, self.shape.attention_dropout if self.training else 0.0)
        return self.output(scope.rows.unpad(mixed.transpose(1, 2)).flatten(1))  # (tokens, width)

    def project(self, x: Tensor, scope: Scope) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Queries, keys and values, each (rows, heads, length, head width), and the bias that goes with them."""
        if self.cross:
            assert scope.memory is not None
            key, value = scope.memory.entries[self.layer]
            return self._split_heads(self.query(x), scope.rows).squeeze(0), key, value, scope.memory.bias
        projected = self._split_heads(self.query_key_value(x), scope.rows)
        query, key, value = projected
        if scope.cache:
            key, value = scope.cache.extend(self.layer, projected[1:])
        else:
            key = key.contiguous()  # or the product would transpose it as it copies, which is far slower
        return query, key, value, scope.bias

    def remember(self, encoded: Tensor, rows: Rows) -> Tensor:
        """The source's keys and values, computed once for all steps and beams: (2, rows, heads, length, head width)."""
        return self._split_heads(self.key_value(encoded), rows).contiguous()

    def _split_heads(self, projected: Tensor, rows: Rows) -> Tensor:
        """(tokens, parts × heads × head width) -> (parts, rows, heads, length, head width)"""
        return rows.pad(projected).unflatten(2, (-1, self.shape.heads, self.shape.head_width)).permute(2, 0, 3, 1, 4)
