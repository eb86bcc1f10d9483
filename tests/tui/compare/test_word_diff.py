from llmeval_tui.tui.compare.diff import word_diff


def marked(content):
    return [content.plain[s.start : s.end] for s in content.spans if "underline" in s.style]


def test_only_the_words_that_differ_are_marked():
    a, b = word_diff("Sent on 3 May.", "Sent on 4 May by post.")
    assert (marked(a), marked(b)) == (["3"], ["4", "by post"])


def test_whitespace_shows_where_nothing_else_differs():
    assert [side.plain for side in word_diff("a b", "a b\n")] == ["a·b", "a·b↵\n"]


def test_huge_answers_are_cut_to_where_they_part():
    same = "word " * 200_000
    a, b = word_diff(f"{same}left {same}", f"{same}right {same}")
    assert len(a) < 7000
    assert marked(a)[0].startswith("left")
    assert marked(b)[0].startswith("right")
    assert a.plain.startswith("… 999,800 characters alike")
    assert a.plain.endswith("more characters")


def test_markup_and_escapes_stay_text():
    assert word_diff("[/bold]\x1b[2J", "")[0].plain == "[/bold]\ufffd[2J"
