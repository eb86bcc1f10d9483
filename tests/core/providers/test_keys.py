import json
from base64 import b64encode
from urllib.parse import quote

import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.text import excerpt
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


KEY = "Zq8Lm3Xv/7Rt2+Np9Ks4Wd6=="


@pytest.mark.parametrize(
    ("echo", "kept"),
    [
        (quote(KEY, safe=""), "[redacted]"),
        (KEY.replace("/", r"\/"), "[redacted]"),
        (excerpt(KEY, 9), "[redacted]…"),
        (excerpt(KEY, len(KEY) - 1), "[redacted]…"),
        ("Zq8Lm3Xv is a word", "Zq8Lm3Xv is a word"),
    ],
)
def test_key_is_scrubbed_however_it_is_echoed(tmp_path, monkeypatch, echo, kept):
    monkeypatch.setenv("MINE", KEY)
    keys = Keys(tmp_path)
    keys.get("MINE")
    assert keys.scrub(echo) == kept
    assert json.loads(keys.scrub(json.dumps(echo))) == kept


def test_the_place_of_a_variable_marks_it_as_a_key(tmp_path):
    (tmp_path / ".env").write_text("\n".join(f"{name}=value-{name}" for name in "ABCDE"))
    keys = Keys(tmp_path)
    headers = keys.expand_headers({"Authorization": "Bearer ${A}", "X-Tenant": "${B}"})
    url = keys.expand_url("https://me:${C}@host/?region=${D}&api_key=${E}")
    assert keys.scrub(" ".join(headers.values())) == "Bearer [redacted] value-B"
    assert keys.scrub(url) == "https://me:[redacted]@host/?region=value-D&api_key=[redacted]"


@pytest.mark.parametrize("url", ["http://me:${PW}@127.0.0.1/a", "${ADDRESS}"])
def test_a_login_is_redacted_as_basic_authentication_spells_it(tmp_path, monkeypatch, url):
    monkeypatch.setenv("PW", "Pw9x%408y7z6w")
    monkeypatch.setenv("ADDRESS", "http://me:Pw9x%408y7z6w@127.0.0.1/a")
    keys = Keys(tmp_path)
    keys.expand_url(url)
    echoed = f"Basic {b64encode(b'me:Pw9x@8y7z6w').decode()} is Pw9x@8y7z6w"
    assert keys.scrub(echoed) == "Basic [redacted] is [redacted]"


def test_so_is_a_proxys_login(tmp_path, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://me:Pw9x8y7z6w@127.0.0.1:3128")
    assert Keys(tmp_path).scrub(b64encode(b"me:Pw9x8y7z6w").decode()) == "[redacted]"
