"""Ask a subject for the replies that the store lacks."""

from collections.abc import Sequence

from tqdm import tqdm

from portability.elicitation.store import Store
from portability.subjects.base import Reply, Request, Subject


def collect(subject: Subject, requests: Sequence[Request], store: Store, *, progress: bool) -> list[Reply]:
    """The reply to each request. Those not yet stored are asked for, and stored as they arrive."""
    keys = [subject.key(request) for request in requests]
    known = store.load(subject)
    missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in known}
    if missing:
        with store.writer(subject) as writer, tqdm(total=len(missing), disable=not progress) as bar:
            for request, reply in subject.answer(list(missing.values())):
                writer.append(request, reply)
                known[subject.key(request)] = reply
                bar.update()
    return [known[key] for key in keys]
