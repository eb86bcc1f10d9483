"""A case's conversation and state, from `turns`, `user` and `state` as they are written."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from llmeval_tui.core.checks.state import named_file
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.prompt import Message, SimulatedUser
from llmeval_tui.core.model.state import State
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted, plain
from llmeval_tui.core.model.wording import listed, quoted, suggest
from llmeval_tui.core.suite.attachments import CaseFiles
from llmeval_tui.core.suite.check_lists import unused_name
from llmeval_tui.core.suite.defaults import Variables, render
from llmeval_tui.core.suite.problems import InvalidError, Problem
from llmeval_tui.core.suite.schema import CaseEntry, Defaults, UserEntry
from llmeval_tui.core.suite.suite import Case


class Conversations:
    def __init__(self, defaults: Defaults, users: Sequence[str], directory: Path) -> None:
        self._defaults = defaults
        self._users = users
        self._directory = directory
        self._files: dict[str, State] = {}

    @property
    def files(self) -> list[Path]:
        """Those that states were read from."""
        return [self._directory / name for name in self._files]

    def turns(self, written: CaseEntry, files: CaseFiles) -> tuple[Message, ...]:
        return tuple(
            Message("user", turn.input, files.own(turn.attachments, "turns", index))
            for index, turn in enumerate(written.turns)
        )

    def user(self, written: CaseEntry, scope: Variables) -> SimulatedUser | None:
        """The case's own fields prevail, one by one. Raises FillError or InvalidError."""
        own, default = written.user, self._defaults.user
        if own is None and default is None:
            return None
        fields = own.model_dump(exclude_unset=True) if own else {}
        user = (default or UserEntry()).model_copy(update=fields)
        goal = user.goal
        if "goal" not in fields:
            goal = render(goal, scope, ("defaults", "user", "goal"))
        if goal.strip():
            return SimulatedUser(goal, self._model(user.model), user.max_turns)
        if own is None:  # `defaults` has only settings for those that ask, or the cell is empty.
            return None
        fix = 'Say under "goal" what the user wants and knows.'
        raise InvalidError(Problem(("user",), "its user has no goal", fix))

    def _model(self, name: str) -> str:
        if not self._users:
            fix = 'Add "users" to the suite: a list of {id, spec}.'
            raise InvalidError(Problem(("user",), "the suite has no model to play its user", fix))
        if name and name not in self._users:
            fix = suggest(name, self._users, "users")
            raise InvalidError(Problem(("user", "model"), f"unknown user {quoted(name)}", fix))
        if not name and len(self._users) > 1:
            fix = f'Set "model" to one of: {listed(self._users)}.'
            raise InvalidError(Problem(("user",), "the suite has several users", fix))
        return name or self._users[0]

    def state(self, written: CaseEntry) -> State | None:
        """Raises InvalidError."""
        state = self._defaults.state if written.state is None else written.state
        if state is None:
            return None
        if (name := state.get("file")) and list(state) == ["file"] and isinstance(name, str):
            return self._read(name)
        return state

    def _read(self, name: str) -> State:
        if name not in self._files:
            try:
                state = json.loads(named_file({"file": name}, self._directory) or "")
            except ValueError as error:
                raise InvalidError(Problem(("state",), plain(str(error)))) from None
            if not isinstance(state, dict):
                message = f"the state in {quoted(name)} is not a JSON object"
                raise InvalidError(
                    Problem(("state",), message, 'Put it under a key: {"items": …}.')
                )
            self._files[name] = state
        return self._files[name]


def turn_checks(written: CaseEntry) -> Iterator[tuple[Keys, list[Json]]]:
    """The checks under each turn, as checks of the case that name that turn."""
    for index, turn in enumerate(written.turns):
        number, items, taken = index + 2, [], set[str]()
        for data in turn.checks:
            stem = f"turn-{number}-{data.get('kind')}"
            items.append({**data, "turn": number, "id": data.get("id") or unused_name(stem, taken)})
            taken.add(str(items[-1]["id"]))
        yield ("turns", index, "checks"), items


def conversation_problems(case: Case, written: CaseEntry) -> Iterator[Problem]:
    """Checks that could never be graded."""
    most = 1 + len(case.turns) + (case.user.max_turns if case.user else 0)
    for check in case.checks:
        if check.turn and check.turn > most:
            message = f"the check {quoted(check.id)} is for turn {check.turn}"
            fix = f'The case has {counted(most, "turn")} at most, of which "input" is the first.'
            yield Problem(("checks",), message, fix)
        if case.state is None and check.needs().state:
            message = f"the check {quoted(check.id)} reads the state, and the case has none"
            yield Problem(("checks",), message, 'Add "state" to the case or to "defaults".')
    for index, turn in enumerate(written.turns):
        for place, data in enumerate(turn.checks):
            if data.get("turn", index + 2) != index + 2:
                message = f'a check under turn {index + 2} names another "turn"'
                yield Problem(("turns", index, "checks", place, "turn"), message, "Leave it out.")
