"""A transformers model, run either as its authors wrote it or with attention over a token tree.

A forward pass is one flat row of new tokens from many sequences. The keys and values of every token live in
numbered *slots*, and a token attends to the slots of its ancestors, so a shared opening is stored once.
Shapes are named by h (key-value heads), g (query heads for each), n (new tokens), s (slots) and d.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface
from transformers.utils import logging

from portability.errors import PortabilityError
from portability.subjects.embedded.precision import is_emulated


class Slots:
    """The keys and values of each layer, [h, s, d], and how many sequences hold each slot."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.holders = np.zeros(2048, dtype=np.int32)
        self._stores: dict[tuple[int, str], torch.Tensor] = {}

    def take(self, count: int) -> np.ndarray:
        free = np.flatnonzero(self.holders == 0)[:count]
        if len(free) < count:
            self.holders = np.pad(self.holders, (0, max(count, len(self.holders))))
            return self.take(count)
        self.holders[free] = 1
        return free

    def take_run(self, count: int) -> np.ndarray:
        """Neighbouring slots: the first free run that is long enough."""
        edges = np.flatnonzero(np.diff(self.holders == 0, prepend=False, append=False)).reshape(-1, 2)
        starts = edges[edges[:, 1] - edges[:, 0] >= count, 0]
        if not len(starts):
            self.holders = np.pad(self.holders, (0, max(count, len(self.holders) // 2)))
            return self.take_run(count)
        self.holders[starts[0] : starts[0] + count] = 1
        return np.arange(starts[0], starts[0] + count)

    @torch.inference_mode()
    def copy(self, sources: torch.Tensor, targets: torch.Tensor) -> None:
        for name in list(self._stores):
            self.write(name, targets, self._stores[name].index_select(1, sources))

    def write(self, name: tuple[int, str], slots: torch.Tensor, new: torch.Tensor) -> torch.Tensor:
        """Put `new` in the named store, which grows as needed, and return the store."""
        new = new.to(self.dtype)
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

    @property
    def count(self) -> int:
        return len(self.bias)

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
    """One new token of a sequence that fills the slots `span`, which are read where they lie."""

    span: slice
    count = 1

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """From scaled queries [h, g, 1, d] to outputs [1, h, g, d]."""
        return scaled_dot_product_attention(
            query[None, :, :, 0], keys[None, :, self.span], values[None, :, self.span], scale=1.0
        )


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
        grouped = query[0].to(keys.dtype).unflatten(0, (len(keys), -1))
        queries = grouped.split([part.count for part in self.parts], dim=2)
        outputs = [part.attend(q, keys, values) for part, q in zip(self.parts, queries, strict=True)]
        return torch.cat(outputs).flatten(1, 2)[None].to(query.dtype)


_TREE = "portability_tree"
_PASS: ContextVar[Pass] = ContextVar("pass")
_ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}


def _tree_attention(
    module: Any, query: Any, key: Any, value: Any, *_: Any, **options: Any
) -> tuple[Any, None]:
    if any(options.get(name) is not None for name in ("softcap", "s_aux", "position_bias")):
        raise NotImplementedError("only plain dot-product attention runs over a tree")
    return _PASS.get().attend(query * (options.get("scaling") or query.shape[-1] ** -0.5), key, value), None


AttentionInterface.register(_TREE, _tree_attention)


@contextmanager
def quiet() -> Iterator[None]:
    """Keep the log messages of transformers out of the output."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity(logging.CRITICAL)
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


class Network:
    """One loaded model. Threads take turns with it."""

    def __init__(self, model: Any, precision: str = "float32") -> None:
        self.model, self.device, self.precision = model.eval(), model.device, precision
        # Keys and values in half the bytes let twice the replies be written at once. AVX-512 reads them fast.
        wide = self.device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        self.cache_dtype = torch.bfloat16 if precision == "int8" and wide else model.dtype
        if is_emulated(model.dtype, self.device):  # Attention in emulated bfloat16 is some 30 times slower.
            self.cache_dtype = torch.float32
        self.config = model.config.get_text_config()
        self._accepted = set(signature(model.forward).parameters)
        self._turn = threading.Lock()

    @property
    def context(self) -> float:
        """The longest sequence that the model takes."""
        return getattr(self.config, "max_position_embeddings", None) or np.inf

    @property
    def tree_length(self) -> float:
        """The longest sequence in which, by the configuration, every token just attends to all before it.

        A short trial cannot find a sliding window, or a rotary encoding that changes with the length.
        """
        settings = self.config.to_dict()
        kinds = settings.get("layer_types")
        if not _ATTENTION_LAYERS.issuperset(kinds or ()):
            return 0
        names = ["attention_chunk_size", "window_size", "original_max_position_embeddings"]
        limits = [settings.get(name) for name in names]
        if settings.get("use_sliding_window", True):
            limits.append(settings.get("sliding_window"))
        rope = settings.get("rope_parameters") or {}
        if rope.get("rope_type") == "longrope":
            limits.append(rope.get("original_max_position_embeddings"))
        return min((limit for limit in limits if isinstance(limit, int) and limit > 0), default=np.inf)

    def plain(self, tokens: Sequence[int], last: int, cache: Any = None) -> tuple[np.ndarray, Any]:
        """The logits after each of the `last` tokens, and the model's own cache, if it keeps a usual one."""
        name = next((name for name in ("cache", "past_key_values") if name in self._accepted), None)
        inputs: dict[str, Any] = {name: cache, "use_cache": True} if name else {"use_cache": False}
        if "logits_to_keep" in self._accepted:
            inputs["logits_to_keep"] = last
        with self._running():
            output = self.model(input_ids=self.tensor([list(tokens)]), **inputs)
            return _finite(output.logits[0, -last:]), output.get(name)

    def tree(self, tokens: list[int], positions: list[int], read: list[int], attention: Pass) -> np.ndarray:
        """The logits after the tokens at the indices `read`."""
        with self._running(), ExitStack() as undo:
            undo.callback(_PASS.reset, _PASS.set(attention))
            undo.callback(setattr, self.config, "_attn_implementation", self.config._attn_implementation)
            self.config._attn_implementation = _TREE
            kept = self.tensor(read)
            self._trim_last_layer(kept, len(tokens), undo)
            output = self.model(
                input_ids=self.tensor([tokens]),
                position_ids=self.tensor([positions]),
                use_cache=False,
                logits_to_keep=kept,
            )
            if attention.layer < self.config.num_hidden_layers or output.logits.shape[1] != len(read):
                raise NotImplementedError("some layers do not use the shared attention interface")
            return _finite(output.logits[0])

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with self._turn, torch.inference_mode(), quiet():
                yield
        except torch.OutOfMemoryError as error:
            raise PortabilityError(
                f"The {self.device} device ran out of memory. Use a smaller model, or --device cpu."
            ) from error

    def _trim_last_layer(self, kept: torch.Tensor, count: int, undo: ExitStack) -> None:
        """No token depends on another's last feed-forward block, so run it only where logits are read."""
        layers = getattr(self.model.base_model, "layers", None)
        block: Any = getattr(layers[-1], "mlp", None) if layers else None
        if not hasattr(block, "down_proj"):
            return

        def narrow(_block: Any, inputs: Any) -> Any:
            return (inputs[0][:, kept], *inputs[1:])

        def widen(_block: Any, _inputs: Any, output: Any) -> Any:
            return output.new_zeros(1, count, output.shape[2]).index_copy_(1, kept, output)

        undo.enter_context(block.register_forward_pre_hook(narrow))
        undo.enter_context(block.register_forward_hook(widen))


def _finite(logits: torch.Tensor) -> np.ndarray:
    values = logits.float().cpu().numpy()
    if not np.isfinite(values.max(axis=1)).all():
        raise PortabilityError("The model's logits are not numbers, so its weights are damaged. Use another.")
    return values
