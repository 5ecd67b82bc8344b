"""Answer queries one sequence at a time, with the model's own attention. Right for every architecture."""

from typing import Any

import numpy as np

from portability.subjects.embedded.network import Network
from portability.subjects.embedded.query import Query, Tokens


class PlainReader:
    """Answers the queries of one task. While it adds one token at a time, the model's cache is reused."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._cached: Tokens = ()
        self._cache: Any = None

    def read(self, query: Query) -> np.ndarray:
        found: dict[Tokens, np.ndarray] = {}
        for branch in sorted(query.branches, key=len, reverse=True):
            if branch in found:
                continue
            tokens = query.stem + branch
            if not branch and self._cache is not None and tokens[:-1] == self._cached:
                logits, self._cache = self._network.plain(tokens[-1:], 1, self._cache)
            else:
                logits, self._cache = self._network.plain(tokens, len(branch) + 1)
            self._cached = tokens
            found |= {branch[:length]: row for length, row in enumerate(logits)}
        return np.stack([found[branch] for branch in query.branches])
