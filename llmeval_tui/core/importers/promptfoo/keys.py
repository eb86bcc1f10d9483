"""References to the environment, in place of promptfoo's own and of keys that are written out."""

import re
from urllib.parse import unquote

from llmeval_tui.core.importers.promptfoo.findings import Findings
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.keys import REDACTED, SECRET_NAME, VARIABLE, VENDOR_KEY
from llmeval_tui.core.providers.written_keys import is_key_field, written_keys
from llmeval_tui.core.suite.check_lists import unused_name

HOLDS_A_KEY = "it holds what looks like a key"

_FROM_ENVIRONMENT = re.compile(r"""\{\{\s*env(?:\.(\w+)|\[['"](\w+)['"]\])\s*\}\}""")
_IN_URL = re.compile(r"(?P<lead>//[^/@:]*:(?=[^/@]+@)|[?&](?P<name>[^=&]+)=)(?P<value>[^@&#]+)")
_SCHEME = re.compile(r"((?:Bearer|Basic|Token) +)?(.*)", re.DOTALL | re.IGNORECASE)


def with_environment(text: str) -> str:
    """With `{{ env.NAME }}` as `${NAME}`."""
    return _FROM_ENVIRONMENT.sub(r"${\1\2}", text)


def without_keys(text: str) -> str:
    """For text that no verdict depends on."""
    return VENDOR_KEY.sub(REDACTED, text)


class KeyNames:
    """Gives each key a variable of its own, and says which one to set."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._names: dict[str, str] = {}

    def variable(self, key: str, wanted: str, place: str) -> str:
        if reference := VARIABLE.fullmatch(key):
            return reference[1]
        if key not in self._names:
            stem = re.sub(r"[^A-Z0-9]+|^(?=\d)", "-", wanted.upper())
            self._names[key] = unused_name(stem, self._names.values())
        name = self._names[key].replace("-", "_")
        note = f"it is not copied: set {name} in the environment, or in .env beside the suite"
        self._findings.approximated("key", place, note)
        return name

    def replace_in(self, spec: dict[str, Json], owner: str, place: str) -> None:
        for *way, last in list(written_keys(Spec.model_validate(spec))):
            holder: Json = spec
            for step in way:
                holder = holder[step]
            if way:
                holder[last] = self._in_value(holder[last], f"{owner} {last}", place)
            elif last == "api_key_env":
                holder[last] = self.variable(holder[last], f"{owner} api key", place)
            else:
                holder[last] = self._in_url(holder[last], owner, place)

    def _in_value(self, text: str, wanted: str, place: str) -> str:
        scheme, key = _SCHEME.findall(text)[0]
        return f"{scheme}${{{self.variable(key, wanted, place)}}}"

    def _in_url(self, url: str, owner: str, place: str) -> str:
        def replaced(match: re.Match[str]) -> str:
            name = match["name"] or "password"
            if not is_key_field(unquote(name), match["value"]):
                return match[0]
            wanted = f"{owner} {name}" if SECRET_NAME.search(name) else f"{owner} {name} key"
            return match["lead"] + self._in_value(match["value"], wanted, place)

        url = _IN_URL.sub(replaced, url)
        return VENDOR_KEY.sub(lambda key: self._in_value(key[0], f"{owner} key", place), url)
