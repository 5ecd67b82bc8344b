"""Threads that only send and report back.

They are daemons, unlike those of `concurrent.futures`, so Ctrl-C does not wait for the calls in flight.
"""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class Senders(Generic[Task, Result]):
    """Each task starts at once: there are as many threads as there have been tasks under way."""

    def __init__(self, send: Callable[[Task], Result]) -> None:
        self._send = send
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self._ended: SimpleQueue[tuple[Task, Result | Exception]] = SimpleQueue()
        self._threads = self._under_way = 0

    def start(self, task: Task) -> None:
        self._under_way += 1
        if self._under_way > self._threads:
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()
        self._tasks.put(task)

    def next_ended(self, timeout: float) -> tuple[Task, Result | Exception] | None:
        try:
            ended = self._ended.get(timeout=timeout)
        except Empty:
            return None
        self._under_way -= 1
        return ended

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)

    def _work(self) -> None:
        while (task := self._tasks.get()) is not None:
            try:
                self._ended.put((task, self._send(task)))
            except Exception as error:
                self._ended.put((task, error))
