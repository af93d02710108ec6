"""The words of each argument's cloud (section 5.1, Figures 1d, 1g and 4)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sparx_widgets.data.schema import OTHER_WORDS
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import percent, signed
from sparx_widgets.narration.points.debate import PointsDebate
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.nodes import GroupNode, Node, RuleNode, Term

MOST_WORDS = 12
"""How many features an argument's cloud has."""
_NESTED = 3
"""How many earlier arguments a later one's cloud has."""
_INNER = 3
"""How many features each of those has."""


@dataclass(frozen=True)
class Word:
    """A feature, or an argument together with the features that it stands for."""

    term: Term
    size: float
    """Its magnitude, as a share of the largest in its cloud."""
    amount: str
    inner: tuple["Word", ...] = ()


@dataclass(frozen=True)
class Cloud:
    """The strongest words, and a count of the rest."""

    words: tuple[Word, ...]
    rest: str


def cloud_of(debate: Debate, node: Node) -> Cloud:
    """Return the cloud of what feeds a node. An argument in it is a small cloud itself."""
    if isinstance(node, GroupNode | RuleNode):
        return word_cloud(
            debate.say, _words_first(node), 6, lambda t: debate.unit(t.value, named=True)
        )
    if isinstance(debate, PointsDebate):
        # A word's sign is its side for the argument, so its amount would be no effect.
        if debate.place(node.id)[0] == 1:
            return _without_amounts(word_cloud(debate.say, node.drivers, MOST_WORDS))
        return _without_amounts(cloud_of(debate.scores, debate.scores.node(node.id)))
    if debate.place(node.id)[0] < 2:
        return word_cloud(debate.say, debate.inputs(node), MOST_WORDS)
    cloud = word_cloud(debate.say, debate.inputs(node), _NESTED)
    inner = (_words(debate.node(word.term.node).drivers, _INNER, _score) for word in cloud.words)
    words = (replace(word, inner=own) for word, own in zip(cloud.words, inner, strict=True))
    return replace(cloud, words=tuple(words))


def _without_amounts(cloud: Cloud) -> Cloud:
    def bare(word: Word) -> Word:
        return replace(word, amount="", inner=tuple(map(bare, word.inner)))

    return replace(cloud, words=tuple(map(bare, cloud.words)))


def feature_cloud(debate: Debate, most: int = 8) -> Cloud:
    """Return the outcome's cloud over the features."""
    return word_cloud(debate.say, debate.net_effects(), most, write=debate.effect)


def _words_first(group: Node) -> list[Term]:
    """The feature that stands for all minor words of a text is no word of a cloud."""
    return sorted(group.drivers, key=lambda term: term.phrase == OTHER_WORDS)


def _score(term: Term) -> str:
    return signed(term.value)


def word_cloud(
    say: Wording, terms: Sequence[Term], most: int, write: Callable[[Term], str] = _score
) -> Cloud:
    """Return the cloud of the strongest of these terms."""
    terms = [term for term in terms if abs(term.value) > 1e-12]
    words = _words(terms, most, write)
    if not (rest := terms[len(words) :]):
        return Cloud(words, "" if words else str(say("picture.empty")))
    share = sum(abs(term.value) for term in rest) / sum(abs(term.value) for term in terms)
    return Cloud(words, str(say("picture.more", count=len(rest), share=percent(share))))


def _words(terms: Sequence[Term], most: int, write: Callable[[Term], str]) -> tuple[Word, ...]:
    largest = max((abs(term.value) for term in terms[:most]), default=0.0)
    strong = [term for term in terms[:most] if abs(term.value) > max(0.02 * largest, 1e-12)]
    return tuple(Word(term, abs(term.value) / largest, write(term)) for term in strong)
