"""The versions of an agent among its traces, which a run must know before its first trial."""

import math
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.limits import MAX_CONFIGURATIONS
from llmeval_tui.core.traces.trace import Trace, no_room


@contextmanager
def configurations_of(
    items: Iterable[Trace | Diagnostic],
) -> Iterator[tuple[list[str], Iterator[Trace | Diagnostic]]]:
    """Their names, the oldest first, and the items again."""
    earliest: dict[str, float] = {}
    count = 0
    with TemporaryFile() as file:
        for item in items:
            if isinstance(item, Trace) and (name := item.configuration):
                when = math.inf if item.when is None or math.isnan(item.when) else item.when
                earliest[name] = min(when, earliest.get(name, when))
            if len(earliest) > MAX_CONFIGURATIONS:
                raise InputError(
                    f"--configuration splits the traces into more than {MAX_CONFIGURATIONS}"
                    " versions. Name the key that holds the release, such as service.version."
                )
            try:
                pickle.dump(item, file)
            except OSError as error:
                raise no_room(error) from None
            count += 1
        file.seek(0)
        yield sorted(earliest, key=earliest.__getitem__), (pickle.load(file) for _ in range(count))
