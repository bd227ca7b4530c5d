import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cottonscout_trainer.heads import Rows
from cottonscout_trainer.oversampling import class_counts, smote


@given(st.lists(st.integers(0, 9), min_size=2, max_size=4), st.integers(1, 3))
def test_balances_classes_of_any_size_from_their_own_rows(counts, partial):
    classes = np.repeat(range(len(counts)), counts)
    allowed = np.concatenate(
        [np.eye(len(counts), dtype=bool)[classes], np.ones((partial, len(counts)), bool)]
    )
    features = np.random.default_rng(0).random((len(allowed), 3)) + np.r_[classes, [50] * partial][:, None]

    balanced = smote(Rows(features, allowed))

    assert class_counts(balanced).tolist() == [max(counts) if count else 0 for count in counts]
    assert np.array_equal(balanced.features[: len(features)], features)
    made, labels = balanced.features[len(features) :], balanced.allowed[len(features) :]
    assert (np.floor(made) == labels.argmax(1)[:, None]).all()
    bred = made[np.array(counts)[labels.argmax(1)] > 1]
    assert not np.isin(bred.astype(np.float32), features.astype(np.float32)).any()
