"""The hybrid-ga report's sections on why the model answers as it does: SHAP and LIME."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import keras
import numpy as np
import shap
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer
from numpy.typing import NDArray
from scipy.special import logsumexp
from skimage.segmentation import slic
from sklearn.linear_model import Ridge
from tqdm import tqdm

from cottonscout.explain import AGAINST, FOR, Explanation, overlay
from cottonscout.manifest import ClassInfo
from cottonscout.photos import Pixels
from cottonscout.preprocess import WHOLE_FRAME
from cottonscout_trainer.heads import Head, Rows
from cottonscout_trainer.plots import class_colour, literal, panels, plot, png
from cottonscout_trainer.recipes import Section

_SHAP_ROWS, _SHAP_SAMPLES = 60, 50
_BACKGROUND_ROWS = 500
_FEATURES_SHOWN = 10
_LIME_BATCH = 8


@dataclass(frozen=True)
class Example:
    """A photo of a class, for LIME."""

    index: int
    info: ClassInfo
    photo: Pixels
    features: NDArray


def shap_section(head: Head, train: Rows, val: Rows, names: list[str], seed: int) -> Section:
    explained = _some(val, _SHAP_ROWS, seed)
    model = head.model()
    listed = keras.Model(model.inputs, model.outputs[0])  # SHAP passes its input in a list.
    explainer = shap.GradientExplainer(listed, _some(train, _BACKGROUND_ROWS, seed))
    values = explainer.shap_values(explained, _SHAP_SAMPLES, rseed=seed)
    labels = _feature_names(explained.shape[1])

    importance = np.abs(values).mean(0)
    top = np.argsort(-importance.sum(1))[: 2 * _FEATURES_SHOWN][::-1]
    overall, axes = plot(8, 5.5)
    for index, name in enumerate(names):
        left = importance[top, :index].sum(1)
        axes.barh(
            labels[top], importance[top, index], left=left, color=class_colour(index), label=literal(name)
        )
    axes.set(xlabel="Mean |SHAP value|")
    overall.legend(loc="outside right upper")

    by_class, grid = panels(len(names), 2, 5.8, 3.4)
    for index, (name, axes) in enumerate(zip(names, grid, strict=True)):
        own = shap.Explanation(values[..., index], data=explained, feature_names=labels.tolist())
        shap.plots.beeswarm(
            own, _FEATURES_SHOWN, ax=axes, show=False, plot_size=None, group_remaining_features=False
        )
        axes.set(title=literal(name), xlabel="SHAP value")
        axes.tick_params(labelsize=9)
    return Section(
        "SHAP",
        f"Each pooled feature's share of the head's logits, by expected gradients on {len(explained)} "
        "validation photos. A feature is a channel of a network, and has no meaning of its own.",
        {"SHAP summary, all classes": png(overall), "SHAP summary of each class": png(by_class)},
    )


def feature_lime_section(head: Head, train: Rows, examples: Sequence[Example], seed: int) -> Section:
    background = _some(train, _BACKGROUND_ROWS, seed)
    labels = _feature_names(background.shape[1])
    explainer = LimeTabularExplainer(
        background,
        feature_selection="none",
        discretize_continuous=False,
        sample_around_instance=True,
        random_state=seed,
        mode="regression",
    )
    figure, grid = panels(len(examples), 2, 5.8, 3.0)
    for example, axes in zip(
        tqdm(examples, "LIME on features", leave=False, disable=None), grid, strict=True
    ):
        found = explainer.explain_instance(
            example.features.astype(np.float32),
            lambda rows, index=example.index: _log_odds(head.logits(rows), index),
            num_samples=3 * len(labels) // 2,  # More than there are weights to fit.
            model_regressor=Ridge(solver="lsqr", tol=1e-3),  # An exact solve takes several times as long.
        )
        features, weights = zip(*found.local_exp[1][:_FEATURES_SHOWN][::-1], strict=True)
        colours = [np.divide(FOR if weight > 0 else AGAINST, 255) for weight in weights]
        axes.barh(labels[list(features)], weights, color=colours)
        axes.set(title=_title(head, example), xlabel="Log-odds for one standard deviation")
        axes.locator_params("x", nbins=5)
    return Section(
        "LIME on features",
        "The features that move the odds of its labelled class most, near one photo of each class.",
        {"LIME on features": png(figure)},
    )


def photo_lime_section(
    head: Head, extract: Callable[[Pixels], NDArray], examples: Sequence[Example], samples: int, seed: int
) -> Section:
    explainer = LimeImageExplainer(kernel_width=1.0, feature_selection="none", random_state=seed)
    figure, grid = panels(len(examples), 3, 3.8, 4.1)
    for example, axes in zip(examples, grid, strict=True):
        patches = slic(example.photo, min(samples // 3, 40), compactness=20, sigma=2, start_label=0)
        found = explainer.explain_instance(
            example.photo,
            lambda photos, index=example.index: _log_odds(head.logits(extract(photos)), index)[:, None],
            hide_color=128,
            num_samples=samples,
            batch_size=_LIME_BATCH,
            segmentation_fn=lambda _, patches=patches: patches,
            random_seed=seed,
        )
        weights = np.array([0, *(weight for _, weight in sorted(found.local_exp[0]))])
        explanation = Explanation(
            example.info, "careful", WHOLE_FRAME, (patches + 1).astype(np.uint8), weights
        )
        axes.imshow(overlay(example.photo, explanation))
        axes.set(title=_title(head, example))
        axes.set_axis_off()
    return Section(
        "LIME on photos",
        f"One photo of each class, each run {samples} times with parts hidden. Orange is evidence for its "
        "labelled class and striped blue against. Evidence off the leaf means the model reads the scene.",
        {"LIME on a photo of each class": png(figure)},
    )


def _some(rows: Rows, count: int, seed: int) -> NDArray[np.float32]:
    chosen = np.random.default_rng(seed).permutation(len(rows.features))[:count]
    return rows.features[chosen].astype(np.float32)


def _feature_names(count: int) -> NDArray[np.str_]:
    networks = ("EfficientNet", "Inception")
    return np.array([f"{network} {channel}" for network in networks for channel in range(count // 2)])


def _log_odds(logits: NDArray, index: int) -> NDArray:
    return logits[:, index] - logsumexp(np.delete(logits, index, 1), 1)


def _title(head: Head, example: Example) -> str:
    right = head.logits(example.features[None]).argmax() == example.index
    return literal(example.info.display_name) + ("" if right else " (the model got it wrong)")
