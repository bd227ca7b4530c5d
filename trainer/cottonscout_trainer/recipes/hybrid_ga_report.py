"""The hybrid-ga report's sections on what SMOTE and the search changed."""

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from cottonscout_trainer.data.samples import Dataset
from cottonscout_trainer.evaluation.classes import score_classes
from cottonscout_trainer.heads import Head, Rows
from cottonscout_trainer.oversampling import class_counts, sole_class
from cottonscout_trainer.plots import class_colour, literal, panels, plot, png
from cottonscout_trainer.recipes import Section

_MAPPED_ROWS = 1000


def balance_section(before: Rows, after: Rows, names: list[str], seed: int) -> Section:
    """`after` is `before` followed by SMOTE's rows."""
    counts = {"before": class_counts(before), "after": class_counts(after)}
    made = len(after.allowed) - len(before.allowed)
    figure, axes = plot(height=1.2 + 0.45 * len(names))
    for shift, (when, count) in zip((-0.2, 0.2), counts.items(), strict=True):
        axes.barh(np.arange(len(names)) + shift, count, 0.4, label=f"{when} SMOTE")
    axes.set_yticks(range(len(names)), [literal(name) for name in names])
    axes.set(xlabel="Training rows")
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    return Section(
        "Class balance",
        f"SMOTE added {made} rows to {len(before.allowed)}, from training features only. A row is a photo or "
        "an augmented view of one. Rows whose label allows several classes are trained on but not counted.",
        {
            "Class counts": png(figure),
            "t-SNE of the training features; crosses are SMOTE's rows": _map(after, made, names, seed),
        },
        [
            {"class": name} | {f"{when}_smote": int(count[index]) for when, count in counts.items()}
            for index, name in enumerate(names)
        ],
    )


def comparison_section(plain: Head, tuned: Head, val: Dataset) -> Section:
    rows = []
    for name, head in {"without the search": plain, "with the search": tuned}.items():
        scores = score_classes(val, softmax(head.val_logits, 1))
        rows.append(
            {
                "head": name,
                "learning_rate": head.settings.learning_rate,
                "units": head.settings.units,
                "dropout": head.settings.dropout,
                "epochs": len(head.curves["loss"]),
                "accuracy": str(scores.accuracy),
                "balanced_accuracy": str(scores.balanced_accuracy),
            }
        )
    return Section(
        "With and without the search",
        "Both heads in float on the validation photos, with 95% intervals. The bundle has the searched one. "
        "The search chose on these photos, so a small lead for it is no evidence of a gain.",
        rows=rows,
    )


def _map(rows: Rows, made: int, names: list[str], seed: int) -> bytes:
    """One embedding serves both panels, so that they differ only by SMOTE's rows."""
    shown = np.random.default_rng(seed).permutation(len(rows.allowed))[:_MAPPED_ROWS]
    features = rows.features[shown].astype(np.float32)
    perplexity = min(30, (len(shown) - 1) / 3)
    with threadpool_limits(1):  # On so few rows, threads mostly wait for each other.
        reduced = PCA(min(50, *features.shape), random_state=seed).fit_transform(features)
        x, y = TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(reduced).T
    classes, real = sole_class(rows)[shown], shown < len(rows.allowed) - made
    figure, (left, right) = panels(2, 2, 5.5, 4.8)
    for index, name in [(-1, "Partial label"), *enumerate(names)]:
        own = classes == index
        if not own.any():
            continue
        colour = class_colour(index) if index >= 0 else "lightgrey"
        left.scatter(x[own & real], y[own & real], s=14, color=colour, label=literal(name))
        right.scatter(x[own & real], y[own & real], s=14, color=colour)
        right.scatter(x[own & ~real], y[own & ~real], s=24, color=colour, marker="x", linewidths=1)
    right.set(title="After SMOTE", xticks=[], yticks=[])
    left.set(title="Before SMOTE", xticks=[], yticks=[], xlim=right.get_xlim(), ylim=right.get_ylim())
    figure.legend(loc="outside lower center", ncols=6)
    return png(figure)
