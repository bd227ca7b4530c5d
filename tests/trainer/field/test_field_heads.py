import numpy as np

from cottonscout_trainer.field.heads import earned_targets, fit_head, fit_leaf_probe, fit_prototypes

CENTRES = 4 * np.eye(3, 8, dtype=np.float32)


def around(centres, seed=0):
    return centres + np.random.default_rng(seed).normal(0, 0.5, centres.shape).astype(np.float32)


def test_a_head_separates_classes_whatever_the_embeddings_scale():
    labels = np.repeat([0, 1, 2], [100, 10, 3])
    head = fit_head(100 * around(CENTRES[labels]) + 7, np.eye(3, dtype=np.float32)[labels], 0.02)
    assert head.logits(100 * CENTRES + 7).argmax(1).tolist() == [0, 1, 2]


def test_a_partial_label_is_shared_out_as_far_as_single_labels_warrant():
    labels = np.repeat([0, 1, 2], 40)
    like_one, like_neither, like_forbidden = CENTRES[1], (CENTRES[1] + CENTRES[2]) / 2, CENTRES[0]
    embeddings = np.vstack([around(CENTRES[labels]), like_one, like_neither, like_forbidden])
    single = np.eye(3, dtype=bool)[labels]
    allowed = np.vstack([single, [[False, True, True]] * 3])

    val = around(CENTRES[labels], seed=1), single
    targets = earned_targets(embeddings, np.arange(len(allowed)), allowed, val, 0.02)

    assert (targets[:-3] == single).all()
    assert targets[-3, 1] > 0.9
    assert targets[-2].max() < 0.7
    assert targets[-1, 0] == 0
    assert np.allclose(targets.sum(1), 1)


def test_a_label_that_allows_an_untaught_class_stays_undecided():
    labels = np.repeat([0, 1], 20)
    single = np.eye(3, dtype=bool)[labels]
    allowed = np.vstack([single, [False, True, True]])
    embeddings = np.vstack([around(CENTRES[labels]), CENTRES[1]])
    targets = earned_targets(embeddings, np.arange(41), allowed, (embeddings[:40], single), 0.02)
    assert targets[-1].tolist() == [0, 0.5, 0.5]


def test_prototypes_lie_near_their_class_even_when_it_has_two_photos():
    labels = np.repeat([0, 1, 2], [50, 50, 2])
    prototypes = fit_prototypes(around(CENTRES[labels]), np.eye(3)[labels], 4, seed=0)
    assert ((CENTRES @ prototypes).argmax(1) // 4).tolist() == [0, 1, 2]


def test_a_partial_label_makes_no_prototype():
    targets = np.array([[1, 0], [0, 1], [0.9, 0.1]])
    assert (CENTRES[2] @ fit_prototypes(CENTRES, targets, 4, seed=0)).max() == 0


def test_the_probe_finds_the_leafs_patches():
    on_leaf = np.random.default_rng(0).integers(0, 2, (6, 4, 4))
    outlines = on_leaf.repeat(7, 1).repeat(7, 2).astype(np.float32)
    probe = fit_leaf_probe(around(CENTRES[on_leaf]), outlines, 0.02)
    assert ((probe.logits(CENTRES[on_leaf])[..., 0] > 0) == on_leaf).all()
