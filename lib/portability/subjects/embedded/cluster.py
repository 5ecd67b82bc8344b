"""Spread work over a Dask cluster, a few batches at a time. Dask redoes the batch of a worker that dies."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from distributed import Client, KilledWorker, as_completed

from portability.errors import PortabilityError, warn

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

CONNECT_SECONDS = 15.0
_SMALLEST_BATCH, LARGEST_BATCH = 8, 96


def spread(
    address: str, work: Callable[[Sequence[_Item]], list[tuple[int, _Result]]], items: Sequence[_Item]
) -> Iterator[tuple[int, _Result]]:
    """Run `work` on batches of neighbouring items. Its results are renumbered from batch to `items`."""
    with _connect(address) as client:
        try:
            yield from _gather(client, work, items)
        except KilledWorker as error:
            raise PortabilityError(
                "Dask workers keep dying on one batch, most likely for lack of memory. Give each one more."
            ) from error
        except (OSError, CancelledError) as error:
            raise PortabilityError(
                f"Lost the Dask scheduler at {address}. Start it again, and rerun to resume."
            ) from error


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise PortabilityError(
            f"No Dask scheduler answers at {address!r}. Run `dask scheduler` and give its address."
        ) from error


def _gather(client: Any, work: Callable[..., Any], items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
    if not client.nthreads():
        warn("The Dask cluster has no workers yet. Waiting for one.")
    finished = as_completed(loop=client.loop)
    starts: dict[Any, int] = {}
    sent = 0
    while starts or sent < len(items):
        # Two batches a worker keep it busy. Workers come and go, so they are counted each time.
        wanted = 2 * max(len(client.nthreads()), 1)
        size = min(max(math.ceil(len(items) / wanted), _SMALLEST_BATCH), LARGEST_BATCH)
        while len(starts) < wanted and sent < len(items):
            future = client.submit(work, items[sent : sent + size], pure=False, priority=-sent)
            starts[future], sent = sent, sent + size
            finished.add(future)
        future = next(finished)
        start = starts.pop(future)
        for index, result in future.result():
            yield start + index, result
