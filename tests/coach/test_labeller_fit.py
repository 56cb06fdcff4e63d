from benchmarks.labeller_fit import Turn, evidence_of, fit
from coach.labeller.verdict import settle
from coach.signals import Signal


def test_a_weight_carries_over_to_an_unseen_word_of_the_same_theme():
    labelled = {
        Signal.ACTION: ["the mop", "the sink", "the oven"],
        Signal.NONE: ["the giraffe", "the zebra", "the lion"],
    }
    turns = [
        Turn("example", label, evidence_of(text))
        for label, texts in labelled.items()
        for text in texts
    ]
    weights = fit(turns)
    assert settle(evidence_of("the fridge"), weights)[0] is Signal.ACTION
    assert settle(evidence_of("the tiger"), weights)[0] is Signal.NONE
