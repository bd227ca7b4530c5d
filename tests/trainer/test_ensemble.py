import keras
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import softmax

from cottonscout_trainer.ensemble import Ballot, ensemble
from cottonscout_trainer.heads import HeadSettings, Rows, train_heads


def tally(vote, accuracies, probabilities):
    members = [np.log(np.array([row], np.float32)) for row in probabilities]
    return softmax(Ballot(vote, accuracies)(members).numpy()[0])


def test_a_sure_member_wins_the_weighted_vote_but_not_the_majority():
    answers = [[0.55, 0.45], [0.55, 0.45], [0.01, 0.99]]
    assert tally("weighted", [0.9] * 3, answers).argmax() == 1
    assert tally("majority", [0.9] * 3, answers).argmax() == 0


def test_weights_follow_validation_accuracy():
    np.testing.assert_allclose(
        tally("weighted", [0.9, 0.3], [[0.8, 0.2], [0.2, 0.8]]), [0.65, 0.35], atol=1e-3
    )


def test_a_tied_majority_goes_to_the_surer_side():
    assert tally("majority", [0.9, 0.9], [[0.6, 0.4], [0.1, 0.9]]).argmax() == 1


def test_members_that_were_never_right_count_alike():
    np.testing.assert_allclose(tally("weighted", [0, 0], [[0.8, 0.2], [0.4, 0.6]]), [0.6, 0.4], atol=1e-3)


@given(arrays(np.float32, (4, 3), elements=st.integers(-8, 8), unique=True))
def test_the_majority_is_a_class_with_the_most_votes(logits):
    votes = np.bincount(logits.argmax(1), minlength=3)
    assert votes[tally("majority", [0.9, 0.1, 0.5, 0.7], softmax(logits, 1)).argmax()] == votes.max()


def test_a_saved_ensemble_gives_its_members_weighted_mean(tmp_path):
    features = np.random.default_rng(0).normal(size=(40, 6)).astype(np.float32)
    rows = Rows(features, np.eye(3, dtype=bool)[features[:, :3].argmax(1)])
    heads = train_heads(rows, rows, [HeadSettings(units, 0.02, epochs=3) for units in (2, 16)])
    ensemble(heads, "weighted").save(tmp_path / "ensemble.keras")
    logits = keras.saving.load_model(tmp_path / "ensemble.keras")(features)
    each = [softmax(head.logits(features), 1) for head in heads]
    expected = np.average(each, 0, [head.val_accuracy for head in heads])
    np.testing.assert_allclose(softmax(logits, 1), expected, atol=1e-3)
