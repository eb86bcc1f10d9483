import copy
import inspect
import pickle
from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace

import pytest

from llmeval_tui import Completion, Outcome, Prompt, Step
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.record import changed, record


@record
class Parcel:
    name: str
    weight: int = 1
    labels: dict = field(default_factory=dict, hash=False)

    def __post_init__(self):
        if self.weight < 0:
            raise ValueError("negative")


MADE = [Prompt(input="a"), Outcome(text="a"), Completion(text="a"), Step(tool="a")]


@pytest.mark.parametrize("made", MADE, ids=lambda made: type(made).__name__)
def test_it_stays_a_frozen_dataclass(made):
    kind, name = type(made), next(iter(asdict(made)))
    codec = Codec(kind)
    copies = [changed(made), replace(made), copy.deepcopy(made), pickle.loads(pickle.dumps(made))]
    for each in made, *copies, codec.loads(codec.dumps(made)):
        assert (type(each), each) == (kind, made)
        with pytest.raises(FrozenInstanceError):
            setattr(each, name, "b")
    assert changed(made, **{name: "b"}) == replace(made, **{name: "b"}) != made
    assert list(inspect.signature(kind).parameters) == list(asdict(made))


def test_defaults_and_missing_or_unknown_fields():
    one, other = Parcel(name="a"), Parcel(name="a")
    assert (one.weight, one.labels, hash(one)) == (1, {}, hash(other))
    assert one.labels is not other.labels
    assert Parcel(name="a", labels={"b": 1}).labels == {"b": 1}
    for wrong in {}, {"name": "a", "colour": "red"}:
        with pytest.raises(TypeError, match=r"Parcel.__init__\(\)"):
            Parcel(**wrong)
    with pytest.raises(AttributeError, match="colour"):
        changed(one, colour="red")


def test_post_init_sees_a_copy_too():
    with pytest.raises(ValueError, match="negative"):
        Parcel(name="a", weight=-1)
    with pytest.raises(ValueError, match="negative"):
        changed(Parcel(name="a"), weight=-1)


def test_a_programs_subclass_keeps_its_class_and_its_fields():
    class Plain(Prompt):
        pass

    @dataclass(frozen=True, kw_only=True)
    class Grown(Prompt):
        extra: int

    for made in Plain(input="a"), Grown(input="a", extra=1):
        again = changed(made, input="b")
        assert (type(again), asdict(again)) == (type(made), asdict(made) | {"input": "b"})
        assert again.variables == {}
