import numpy as np

from tractwise.report.review import classify_labels, worth_a_look


def test_a_mislabelled_token_is_classified_as_what_it_is(invent):
    vowels = invent(list("ABCDEF"))["vowels"]
    vowels.loc[[30, 31], "vowel"] = "u"  # an i and an a
    vowels.loc[31, "stress"] = 0
    vowels.loc[40, ["f1", "f2"]] = np.nan
    vowels.loc[41:50, "f3"] = np.nan
    assert classify_labels(vowels).query("classified_as != ''").classified_as.to_dict() == {30: "i"}


def test_a_few_tokens_are_not_judged(invent):
    vowels = invent(["A"], 6)["vowels"]
    vowels.loc[0, "vowel"] = "a"
    assert set(classify_labels(vowels).classified_as) == {""}


def test_kinds_of_doubt_take_turns_and_unstressed_tokens_come_last(invent):
    tokens = invent(["A", "B"])["vowels"].assign(label_probability=1.0, classified_as="")
    tokens.loc[:9, "flag"] = "common"
    tokens.loc[5, "label_probability"] = 0.5
    tokens.loc[[10, 40], ["flag", "stress"]] = "rare", 0
    tokens.loc[11, "flag"] = "other"
    tokens.loc[12, ["label_probability", "classified_as"]] = 0.0, "u"
    assert worth_a_look(tokens, 3).index.tolist() == [12, 5, 11, 40]
