import json

import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.providers.keys import Keys


def test_environment_prevails_over_dotenv(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfONE=file\r\nexport TWO = "a${b}"\r\nTHREE=file')
    monkeypatch.setenv("THREE", "shell")
    keys = Keys(tmp_path)
    assert [keys.get(n) for n in ("ONE", "TWO", "THREE", "FOUR")] == [
        "file",
        "a${b}",
        "shell",
        None,
    ]
    assert keys.environment().items() >= {"ONE": "file", "THREE": "shell"}.items()
    assert keys.expand("${ONE}/$ONE/${TWO}") == "file/$ONE/a${b}"


def test_missing_variable_names_the_fix(tmp_path):
    with pytest.raises(CallError, match=r"NOPE is not set.*\.env") as caught:
        Keys(tmp_path).expand("Bearer ${NOPE}")
    assert caught.value.failure.fatal


def test_dotenv_in_another_encoding(tmp_path):
    (tmp_path / ".env").write_text("A=b", encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        Keys(tmp_path)


def test_handed_out_key_is_scrubbed_from_json(tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", 'pa"ss\\é-1')
    keys = Keys(tmp_path)
    record = json.dumps({"error": f"bad key {keys.get('MINE')}"})
    assert json.loads(keys.scrub(record)) == {"error": "bad key [redacted]"}


@pytest.mark.parametrize(
    ("name", "value", "scrubbed"),
    [
        ("SERVICE_TOKEN", "a1b2c3d4e5f6a7b8c9", True),
        ("ANYTHING", "sk-" + "Ab1" * 8, True),
        ("PASSWORD", "password", False),
        ("SSH_KEY", "/home/me/.ssh/id_ed25519", False),
        ("GIT_COMMIT", "a1b2c3d4e5f6a7b8c9", False),
    ],
)
def test_unused_variable_is_scrubbed_if_it_looks_like_a_key(tmp_path, name, value, scrubbed):
    (tmp_path / ".env").write_text(f"{name}={value}")
    assert Keys(tmp_path).scrub(value) == ("[redacted]" if scrubbed else value)


def test_placeholders_and_plain_settings_stay_in_answers(tmp_path):
    (tmp_path / ".env").write_text("A_KEY=ollama\nB_KEY=1\nTENANT=acme-corp\nC_KEY=hunter-2")
    keys = Keys(tmp_path)
    text = keys.expand("${A_KEY} ${B_KEY} ${TENANT} ${C_KEY}")
    assert keys.scrub(text) == "ollama 1 acme-corp [redacted]"
