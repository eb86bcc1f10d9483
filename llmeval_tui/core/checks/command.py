"""The check that a program grades, by its exit status."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator

from llmeval_tui.core.checks.base import Kind, Needs, NotBlank
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.checks.files import relative
from llmeval_tui.core.model.verdict import PASSED, Verdict


class Command(CallingCheck):
    """A program exits with status 0. It runs in the trial's workspace, if there is one."""

    kind: Kind[Literal["command"]]
    command: list[str] = Field(
        min_length=1,
        description="The program and its arguments. It may read `{answer, case}` as JSON.",
    )
    from_suite: bool = Field(
        default=False,
        description="The program's path is from the suite's folder, not the workspace.",
    )
    files: NotBlank | None = Field(
        default=None, description="A file, or a folder's contents, to add once the agent has ended."
    )
    timeout: float | None = Field(
        default=None, gt=0, description="In seconds. Default: `run.timeout`."
    )

    stage = "code"
    callee = "a command"
    pass_text = "the command exited with status 0"

    @field_validator("command")
    @classmethod
    def _names_a_program(cls, command: list[str]) -> list[str]:
        if not command[0].strip():
            raise ValueError("must start with a program")
        for word in set(command) & {"&&", "||", "|"}:
            raise ValueError(
                f"runs without a shell, so nothing after {word} would run. "
                'Write it as [sh, -c, "…"]'
            )
        return command

    def bind(self, directory: Path) -> Self:
        if self.files and not (directory / self.files).exists():
            raise ValueError(f'"files" names {directory / self.files}, which does not exist')
        return self

    def needs(self) -> Needs:
        return Needs(variables=True, files=self.files)

    def moved(self, origin: Path, destination: Path) -> Self:
        def from_there(word: str) -> str:
            return f"./{relative(origin / word, destination)}"

        words = [from_there(word) if _is_file(origin, word) else word for word in self.command]
        if self.files:  # Its arguments are then read beside those files.
            command = [words[0], *self.command[1:]] if self.from_suite else self.command
            return self.model_copy(update={"command": command, "files": from_there(self.files)})
        return self.model_copy(update={"command": words})

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        status, said = await services.run(
            self.command,
            evidence.outcome.text,
            self.files,
            self.timeout,
            from_suite=self.from_suite,
        )
        if status == 0:
            return PASSED
        how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        return Verdict("failed", f"the command {how}", said)


def _is_file(folder: Path, word: str) -> bool:
    try:
        return not Path(word).is_absolute() and (folder / word).is_file()
    except OSError:  # Such as a script too long to be a name.
        return False
