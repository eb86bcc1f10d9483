"""Reading a JSON report back as a run."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path

from pydantic import ValidationError

from llmeval_tui.core.analysis.figures import name
from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.files.json_stream import JsonStream
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import CaseRow, Trial, TrialKey
from llmeval_tui.core.providers.keys import REDACTED
from llmeval_tui.core.reports.as_json import SCHEMA
from llmeval_tui.core.reports.json_head import Header
from llmeval_tui.core.reports.json_results import Result
from llmeval_tui.core.store import attachments
from llmeval_tui.core.store.batching import in_batches
from llmeval_tui.core.store.recorder import Batch
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun

_MAKE_ONE = "Make one with `llmeval export RUN -o report.json`."


@dataclass(frozen=True, slots=True)
class ReportContents:
    info: RunInfo
    cases: Sequence[CaseRow]
    """In order of `place`."""
    results: Iterable[tuple[Answer, Trial]]
    """Read from the file as they are taken, once. A damaged one raises InputError then."""
    options: RunOptions
    baseline: RunTable | None


def read_report(path: Path, store: Store) -> StoredRun:
    """The report as a run of `store`, under its own id. It has no suite."""
    return store_report(open_report(path), store)


def open_report(path: Path) -> ReportContents:
    with _reading(path) as reader:
        header = Header.model_validate(_header_fields(path, reader))
        baseline = header.baseline.table() if header.baseline else None
        results = _results(path, header)
        return ReportContents(
            header.info(), header.case_rows(), results, header.options(), baseline
        )


def store_report(contents: ReportContents, store: Store) -> StoredRun:
    """Results may come in any order, as they do when the contents are those of several shards."""
    # Until the last result is in, the run reads as interrupted, in case it is killed.
    unfinished = replace(contents.info, status="running")
    recorder = store.create(unfinished, options=contents.options, baseline=contents.baseline)
    try:
        with recorder:
            recorder.add_cases((case.place, case) for case in contents.cases)
            for batch in in_batches(_placed(contents), itemgetter(1)):
                answers = [(position, answer) for position, answer, _ in batch]
                trials = [(position, trial) for position, _, trial in batch]
                recorder.commit(Batch(answers=answers, trials=trials))
                prompts = (answer.prompt for _, answer in answers if answer.prompt)
                files = (each for prompt in prompts for each in prompt.all_attachments)
                attachments.keep(store.database, recorder.run.number, files)
            recorder.commit(Batch(info=contents.info))
    except BaseException:
        store.delete(recorder.run)
        raise
    return recorder.run


def _placed(contents: ReportContents) -> Iterator[tuple[int, Answer, Trial]]:
    """Each result with its position: by configuration, case and repeat, or as traces came."""
    repeats = contents.info.repeats
    columns = {c.id: index for index, c in enumerate(contents.info.configurations)}
    rows = {case.id: index for index, case in enumerate(contents.cases)}
    for index, (answer, trial) in enumerate(contents.results):
        case_id, configuration_id, repeat = trial.key
        cell = columns[configuration_id] * len(rows) + rows[case_id]
        yield cell * repeats + repeat if repeats else index, answer, trial


def _header_fields(path: Path, reader: JsonStream) -> dict[str, Json]:
    if reader.next_sign() != "{":
        raise InputError(f"{path} is not a JSON report of a run. {_MAKE_ONE}")
    fields: dict[str, Json] = {}
    for field in reader.names():
        if field == "results" and reader.next_sign() == "[":
            fields[field] = deque(reader.items(), maxlen=0)
        else:
            fields[str(field)] = reader.value()
        if field == "fingerprint":
            raise InputError(f"{path} is JSON Lines, which holds only results. {_MAKE_ONE}")
    schema = fields.get("schema")
    if isinstance(schema, int) and schema > SCHEMA:
        raise InputError(
            f"{path} has schema {schema}, and this llmeval reads reports of schema {SCHEMA}. "
            "Upgrade llmeval."
        )
    if schema != SCHEMA or not {"run_id", "results"} <= fields.keys():
        raise InputError(f"{path} is not a JSON report of a run. {_MAKE_ONE}")
    return fields


def _results(path: Path, header: Header) -> Iterator[tuple[Answer, Trial]]:
    info = header.info()
    cases = {case.id for case in header.cases}
    configurations = {configuration.id for configuration in info.configurations}
    seen: set[TrialKey] = set()
    with _reading(path) as reader:
        for index, fields in enumerate(_result_fields(reader)):
            try:
                result = Result.model_validate(fields)
            except ValidationError as error:
                raise ValueError(_problem(error, "results", index)) from None
            trial = result.trial()
            key = trial.key
            planned = key.case_id in cases and key.configuration_id in configurations
            if not planned or (info.repeats and key.repeat >= info.repeats):
                raise ValueError(f"{_describe(key)} is not among its planned trials")
            if key in seen:
                raise ValueError(f"{_describe(key)} has two results")
            seen.add(key)
            yield _answer(trial, result, info), trial
        # A run that was exported while it ran can have more, but none has fewer.
        if len(seen) < (counted := sum(c.scored + c.errors for c in header.candidates)):
            raise ValueError(f"it holds {len(seen):,} of its {counted:,} results")


def _result_fields(reader: JsonStream) -> Iterator[Json]:
    for field in reader.names():
        if field == "results":
            yield from reader.items()
        else:
            reader.value()


def _answer(trial: Trial, result: Result, info: RunInfo) -> Answer:
    outcome = trial.outcome
    in_text = REDACTED in outcome.text and trial.output_sha256 != outcome.output_sha256
    return Answer(
        key=trial.key,
        fingerprint=trial.fingerprint,
        outcome=outcome,
        generated_at=info.created_at,
        fresh=trial.fresh,
        redacted=in_text or any(REDACTED in each.content for each in outcome.changes or ()),
        prompt=result.asked(),
    )


@contextmanager
def _reading(path: Path) -> Iterator[JsonStream]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield JsonStream(file.read)
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as a JSON report is. {_MAKE_ONE}") from None
    except RecursionError:
        raise _damaged(path, "it is nested too deeply") from None
    except ValidationError as error:
        raise _damaged(path, _problem(error)) from None
    except ValueError as error:
        raise _damaged(path, str(error)) from None


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(f"{path} is damaged: {problem}. Export the run again.")


def _problem(error: ValidationError, *within: str | int) -> str:
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    where = "".join(
        f"[{part}]" if isinstance(part, int) else f".{name(part)}"
        for part in (*within, *first["loc"])
    )
    return f"{where}: {message[0].lower()}{message[1:]}".lstrip(".: ")


def _describe(key: TrialKey) -> str:
    return f'repeat {key.repeat} of case "{name(key.case_id)}" for "{name(key.configuration_id)}"'
