from dataclasses import replace

import numpy as np

from cottonscout_trainer.augment import Augmentation
from cottonscout_trainer.features import FeatureCache
from cottonscout_trainer.heads import HeadSettings, train_heads
from cottonscout_trainer.two_stage.classifier import (
    ClassifierSettings,
    Segmented,
    build_classifier,
    feature_rows,
    tune_classifier,
)
from cottonscout_trainer.two_stage.epochs import Schedule


def one_photo_with_two_masks(leaves):
    """The classes differ in their masks' lesions and in nothing else."""
    logits = np.full((4, 128, 128, 2), -8, np.float16)
    logits[:, 16:112, 16:112, 0] = 8
    logits[1::2, 32:96, 32:96, 1] = 8
    samples = (replace(sample, path=leaves.samples[0].path) for sample in leaves.samples[:4])
    return Segmented(leaves.only(samples), logits)


def test_the_mask_alone_can_change_the_answer(leaves, published_weights, tmp_path):
    photos = one_photo_with_two_masks(leaves)
    classifier = build_classifier(ClassifierSettings(), blur=0.5)

    def accuracy():
        rows = feature_rows(FeatureCache(classifier, tmp_path), photos, Augmentation())
        return train_heads(rows, rows, [HeadSettings(16, 0.01, dropout=0.0, epochs=30)])[0].val_accuracy

    assert accuracy() == 0.5
    tune_classifier(classifier, photos, Schedule(1, 0.0003, batch_size=1), Augmentation(), 0, tmp_path)
    assert accuracy() == 1


def test_the_mask_can_be_left_out(leaves, published_weights):
    photos, rng = one_photo_with_two_masks(leaves), np.random.default_rng(0)
    classifier = build_classifier(ClassifierSettings(use_mask=False, pooled_stages=1), blur=0.0)
    assert classifier.get_layer("resnet").input_shape[-1] == 3
    assert classifier(photos.view(0, Augmentation(), rng)[None]).shape == (1, 512)
