"""Attention over a token tree.

A forward pass is one flat row of new tokens from many sequences. The keys and values of every token live in
numbered *slots*, and a token attends to the slots of its ancestors, so a shared opening is stored once.
Shapes are named by h (key-value heads), g (query heads for each), n (new tokens), s (slots) and d.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention


class Slots:
    """The keys and values of each layer, [h, s, d], and how many sequences hold each slot."""

    def __init__(self) -> None:
        self.holders = np.zeros(2048, dtype=np.int32)
        self._stores: dict[tuple[int, str], torch.Tensor] = {}

    def take(self, count: int) -> np.ndarray:
        free = np.flatnonzero(self.holders == 0)[:count]
        if len(free) < count:
            self.holders = np.pad(self.holders, (0, max(count, len(self.holders))))
            return self.take(count)
        self.holders[free] = 1
        return free

    def write(self, name: tuple[int, str], slots: torch.Tensor, new: torch.Tensor) -> torch.Tensor:
        """Put `new` in the named store, which grows as needed, and return the store."""
        store = self._stores.get(name, new[:, :0])
        if store.shape[1] < len(self.holders):
            old, store = store, new.new_empty(new.shape[0], len(self.holders), new.shape[2])
            store[:, : old.shape[1]] = old
            self._stores[name] = store
        return store.index_copy_(1, slots, new)

    @property
    def bytes_each(self) -> int:
        return sum(store[:, 0].numel() * store.element_size() for store in self._stores.values())


@dataclass
class Stretch:
    """New tokens of one sequence and its branches. `bias` [n, s] is -inf where a slot is hidden."""

    slots: torch.Tensor
    bias: torch.Tensor

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """From scaled queries [h, g, n, d] to outputs [n, h, g, d]."""
        h, g, n, d = query.shape
        output = scaled_dot_product_attention(
            query.reshape(1, h, g * n, d),
            keys.index_select(1, self.slots)[None],
            values.index_select(1, self.slots)[None],
            attn_mask=self.bias.repeat(g, 1),
            scale=1.0,
        )
        return output[0].unflatten(1, (g, n)).permute(2, 0, 1, 3)


@dataclass
class Step:
    """One new token in each of n sequences that open with the slots `shared`, which are read once for all.

    `own` [n, s] holds the rest of each sequence, padded where `bias` [n, s] is -inf.
    """

    shared: torch.Tensor
    own: torch.Tensor
    bias: torch.Tensor

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """From scaled queries [h, g, n, d] to outputs [n, h, g, d]."""

        def own(store: torch.Tensor) -> torch.Tensor:
            return store.index_select(1, self.own.flatten()).unflatten(1, self.own.shape)

        query = query.transpose(1, 2).contiguous()
        n_g, split = query.shape[1:3], len(self.shared)
        on_shared = (query.flatten(1, 2) @ keys.index_select(1, self.shared).mT).unflatten(1, n_g)
        on_own = (query @ own(keys).mT).add_(self.bias[:, None])
        weights = torch.cat([on_shared, on_own], dim=-1).softmax(dim=-1)
        output = weights[..., split:] @ own(values)
        output += (weights[..., :split].flatten(1, 2) @ values.index_select(1, self.shared)).unflatten(1, n_g)
        return output.transpose(0, 1)


@dataclass
class Pass:
    """The attention of one forward pass. Its new tokens are those of `parts`, in order, and go in `new`."""

    slots: Slots
    new: torch.Tensor
    parts: list[Stretch | Step]
    layer: int = 0

    def attend(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        """The next layer's attention, in the shapes of transformers. `query` is already scaled."""
        keys = self.slots.write((self.layer, "keys"), self.new, key[0])
        values = self.slots.write((self.layer, "values"), self.new, value[0])
        self.layer += 1
        queries = query[0].unflatten(0, (len(keys), -1)).split([len(part.bias) for part in self.parts], dim=2)
        outputs = [part.attend(q, keys, values) for part, q in zip(self.parts, queries, strict=True)]
        return torch.cat(outputs).flatten(1, 2)[None]
