"""Load a model once in a process, quietly, with one clear line for each way that can fail."""

import gc
import re
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import cached_file, logging

from portability.errors import PortabilityError
from portability.subjects.base import Request
from portability.subjects.embedded.codec import Codec
from portability.subjects.embedded.engine import Engine
from portability.subjects.embedded.memory import limit_kernel_caches, reusing_memory
from portability.subjects.embedded.network import Network, quiet
from portability.subjects.embedded.precision import Int8Linear, quantise, require_linear, widen
from portability.subjects.embedded.source import Source

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_ADVICE = "Give a Hugging Face chat model or its folder; for a hosted model, add --base-url."
_LOADING = threading.Lock()
_latest: dict[tuple[Source, torch.device], Engine] = {}

limit_kernel_caches()


def load(source: Source, device: str | None) -> Engine:
    """The model at its precision. Only the latest is kept, so that several do not fill the memory."""
    key = (source, find_device(device))
    with _LOADING:
        if key not in _latest:
            _latest.clear()
            gc.collect()  # A model refers to itself, so it outlives its last use.
            with silence(), reusing_memory():
                _latest[key] = _load(*key)
        return _latest[key]


def find_device(name: str | None) -> torch.device:
    gpus = (
        [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    )
    present = ["cuda"] * bool(gpus) + gpus + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    chosen = present[0] if name is None else name.strip().lower()
    if chosen not in present:
        raise PortabilityError(f"There is no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(chosen)


@contextmanager
def silence() -> Iterator[None]:
    bars = logging.is_progress_bar_enabled()
    with quiet(), warnings.catch_warnings(action="ignore"):
        logging.disable_progress_bar()
        try:
            yield
        finally:
            if bars:
                logging.enable_progress_bar()


def _load(source: Source, device: torch.device) -> Engine:
    name = source.location + (f"@{source.revision}" if source.revision else "")
    if source.fingerprint and not Path(source.location, "config.json").is_file():
        raise PortabilityError(f"The folder {name} has no config.json. Give one written by save_pretrained.")
    if not source.fingerprint and not _HUB_NAME.fullmatch(source.location):
        raise PortabilityError(f"There is no folder {name!r}, nor is that a model's name. {_ADVICE}")
    try:
        try:
            tokenizer, model, revision = _read(source, local_files_only=True)
        except Exception:  # A download that is missing or partial fails in many ways.
            if source.fingerprint:
                raise
            tokenizer, model, revision = _read(source, local_files_only=False)
        if source.precision == "int8":
            quantise(model, device)
        widen(model.to(device))
    except PortabilityError:
        raise
    except torch.OutOfMemoryError as error:
        raise PortabilityError(
            f"{name} does not fit on {device}. Use a smaller one, --precision bfloat16 or --device cpu."
        ) from error
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(". ")
        raise PortabilityError(f"Cannot load the model {name!r} ({reason}). {_ADVICE}") from error
    ends = getattr(model.generation_config, "eos_token_id", None)
    stops = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
    network = Network(model, source.precision)
    return Engine(network, Codec(tokenizer, network.config.vocab_size, stops), revision)


def _read(source: Source, *, local_files_only: bool) -> tuple[Any, Any, str]:
    """The tokenizer, the model and its revision. Code that comes with a model is never run."""
    where: dict[str, Any] = {"revision": source.revision, "local_files_only": local_files_only}
    revision = source.fingerprint or Path(cached_file(source.location, "config.json", **where)).parent.name
    tokenizer = AutoTokenizer.from_pretrained(source.location, trust_remote_code=False, **where)
    if not tokenizer.chat_template:
        raise PortabilityError(f"{source.location} has no chat template. Use a chat or instruct model.")
    dtype = "auto" if source.precision == "int8" else getattr(torch, source.precision)
    config = AutoConfig.from_pretrained(source.location, trust_remote_code=False, **where)
    if source.precision == "int8":
        require_linear(_outline(config))
    # transformers 5.0 would choose SDPA, which drops the cap on attention's logits without a word.
    if getattr(config.get_text_config(), "attn_logit_softcapping", None):
        where["attn_implementation"] = "eager"
    model, report = AutoModelForCausalLM.from_pretrained(
        source.location, dtype=dtype, trust_remote_code=False, output_loading_info=True, **where
    )
    if missing := sorted(report["missing_keys"]):
        raise PortabilityError(
            f"{source.location} lacks weights ({missing[0]}), which would be random. Use a whole model."
        )
    return tokenizer, model, revision


def _outline(config: Any) -> torch.nn.Module:
    """The model's layers, with no weights in them."""
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, trust_remote_code=False)


_READ, _WRITTEN = 1.3, 1.6
"""The time of a token that is read, and of one that is written, over that of its linear layers."""
_SCORING_TOKENS = 12
_ROWS, _WIDTH = 64, 2048


def seconds(
    source: Source, device: str | None, requests: Sequence[Request], prompt_tokens: float, written: float
) -> float | None:
    """About how long the requests take, from the speed of one linear layer here and now. No weight is loaded.

    None if the model's configuration cannot be had, or if it would not run on the CPU.
    """
    if find_device(device).type != "cpu" or not (weights := _weights(source)):
        return None
    texts = sorted(str(each.messages) for each in requests)
    shared = sum(len(commonprefix(pair)) for pair in pairwise(texts)) / sum(map(len, texts))
    read = prompt_tokens * (1 - shared) + _SCORING_TOKENS * len(requests)
    return weights * _seconds_a_weight(source.precision) * (_READ * read + _WRITTEN * written)


def _weights(source: Source) -> int | None:
    try:
        with silence():
            config = AutoConfig.from_pretrained(
                source.location, revision=source.revision, trust_remote_code=False
            )
            model = _outline(config)
    except Exception:  # Loading the model will say what is wrong with it.
        return None
    return sum(weight.numel() for weight in model.parameters())


@torch.inference_mode()
def _seconds_a_weight(precision: str) -> float:
    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
    widen(plain := torch.nn.Linear(_WIDTH, 4 * _WIDTH, bias=False, dtype=dtype))
    layer = Int8Linear(plain, torch.device("cpu")) if precision == "int8" else plain
    times = []
    for rows in torch.ones(8, _ROWS, _WIDTH, dtype=dtype):
        start = time.perf_counter()
        layer(rows)
        times.append(time.perf_counter() - start)
    return min(times) / (_ROWS * plain.weight.numel())
