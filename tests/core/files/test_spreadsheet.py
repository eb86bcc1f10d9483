import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.files.spreadsheet import original_cell, safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\tx", "\r=1", "  =1", "＝1"])
def test_a_formula_gets_an_apostrophe(text):
    assert safe_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "a=b", "'tis", " x", "12"])
def test_other_text_is_left_alone(text):
    assert safe_cell(text) == text == original_cell(text)


@given(st.text("'=-a \t\n"))
def test_the_original_can_always_be_told(text):
    assert original_cell(safe_cell(text)) == text
