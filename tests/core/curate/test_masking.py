import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.curate.masking import Masker


def masked(value):
    return Masker(value).apply(value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to Kit.O'Neil+x@mail.corp.test.", "Write to person1@example.com."),
        (
            "a@b.test, c@d.test, A@B.test",
            "person1@example.com, person2@example.com, person1@example.com",
        ),
        ("我的邮箱是kit@corp.test谢谢", "我的邮箱是person1@example.com谢谢"),
        ("/find?e=kit%40corp.test", "/find?e=person1%40example.com"),
        ("+1 (202) 555-0143 or 2025550143", "+1 (255) 555-0101 or 2555550101"),
        ("+44 20 7946 0958, at home 020 7946 0958", "+44 25 5555 0101, at home 025 5555 0101"),
        ("202\u2011555\u20110143", "255\u2011555\u20110101"),
        ("202-555-0143x12", "255-555-0101x12"),
        ("4242\u00a04242\u00a04242\u00a04242", "4000\u00a00000\u00a00000\u00a00010"),
        ("4242.4242.4242.4242", "4000.0000.0000.0010"),
        ("DB_PASSWORD=NoDigitsHere", "DB_PASSWORD=masked-key-1"),
        ("my password is abc4def&3xyz ok", "my password is masked-key-1 ok"),
        ("my password is fourwordsruntogether", "my password is masked-key-1"),
        ("/x?token=abcdef12&page=2", "/x?token=masked-key-1&page=2"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\n\nMIIE\n-----END RSA PRIVATE KEY-----",
            "masked-key-1",
        ),
        ("202.555.0143.", "255.555.0101."),
        ("01 99 00 12 34", "05 55 55 01 01"),
        ("My phone number is 2025550143", "My phone number is 2555550101"),
        ("4242 4242 4242 4242 12/29", "4000 0000 0000 0010 12/29"),
        ("3782-822463-10005", "3000-000000-00015"),
        ("paid by 5555555555554444", "paid by 5000000000000017"),
        ("use sk-" + "aB3" * 10, "use masked-key-1"),
        ("AKIA" + "A1" * 8, "masked-key-1"),
        ("Authorization: Bearer " + "ab1." * 5 + "z", "Authorization: Bearer masked-key-1"),
        ("my password is hunter22.", "my password is masked-key-1."),
        ("postgres://app:s3cretpw@db.test/x", "postgres://app:masked-key-1@db.test/x"),
        ('{"api_key": "plain words"}', '{"api_key": "masked-key-1"}'),
    ],
)
def test_sensitive_text_gets_a_stand_in_of_its_shape(text, expected):
    assert masked(text) == expected
    assert masked(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2024-05-20 10:30:00, or 01-02-2024 10:30",
        "order 1234567890 for $1,200.50, at 1716200000000",
        "credit_card_4421486 on flight HAT069",
        "550e8400-1234-4123-8123-446655440000",
        "192.168.100.200, version 1.2.3, @handle",
        "my password is incorrect, and max_tokens: 100000",
        "0.4242424242424242 and 4242424242424241",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


def test_a_field_s_name_reveals_a_value_wherever_else_it_stands():
    value = ["It is 2025550143, swordfish", {"mobile": 2025550143, "password": "swordfish", "n": 7}]
    assert masked(value) == [
        "It is 2555550101, masked-key-1",
        {"mobile": 2555550101, "password": "masked-key-1", "n": 7},
    ]


def test_json_text_stays_json():
    text = json.dumps({"note": "To:\nkit@corp.test\n202-555-0143"})
    assert json.loads(masked(text)) == {"note": "To:\nperson1@example.com\n255-555-0101"}


def test_the_account_of_what_was_masked_does_not_give_it_away():
    masker = Masker(["kit@corp.test 4242424242424242", {"token": "swordfish"}])
    assert list(map(str, masker.masked)) == [
        "e-mail address k…@corp.test → person1@example.com",
        "card number …4242 → 4000000000000010",
        "key of 9 characters → masked-key-1",
    ]


@given(
    st.text('0123456789 +-().@ab\\n"', max_size=60), st.sampled_from(["", "phone", "card", "token"])
)
def test_any_text_can_be_masked(text, name):
    assert "kit" not in masked({name: text, "to": f"{text} kit@corp.test"})["to"]
