import pytest

from llmeval_tui.core.model.thinking import split_thinking


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("\n<Thinking>", "</Thinking>"),
        ("<reasoning>", "</reasoning>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<seed:think>", "</seed:think>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|channel>thought\n", "<channel|>"),
        (
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
        ("", "assistantfinal"),
    ],
)
def test_reasoning_is_found_with_or_without_its_opening_marker(opening, closing):
    for start in (opening, ""):
        split = split_thinking(f"{start}Canberra? `No.\n{closing}\n\nSydney")
        assert split == ("Canberra? `No.", "Sydney", False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>a</think><think>b</think>Yes", ("a\n\nb", "Yes", False)),
        ("Well. <think>a</think>Yes", ("a", "Well. Yes", False)),
        ("<think>a </reasoning> b</think>Yes", ("a </reasoning> b", "Yes", False)),
        ("<think></think>Yes", (None, "Yes", False)),
        ("<think>a</think>Write <think> first.", ("a", "Write <think> first.", False)),
        ("Use <reasoning>? No.</think>Yes", ("Use <reasoning>? No.", "Yes", False)),
        ("<think>Canberra", ("Canberra", "", True)),
        ("[THINK]Canberra", ("Canberra", "", True)),
    ],
)
def test_blocks(text, expected):
    assert split_thinking(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "<think>x</think>"}',
        '{"a": "x</think>y"}',
        "End it with `</think>`.",
        "Like this:\n```\n<think>x</think>\n```",
        "<reply><reasoning>x</reasoning></reply>",
        "[REASONING] x [ANSWER] y",
        "[think] a link [/think]",
        "It opens with <think>.",
    ],
)
def test_an_answer_that_only_holds_a_marker_stays_whole(text):
    assert split_thinking(text) == (None, text, False)
