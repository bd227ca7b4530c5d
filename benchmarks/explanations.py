"""LIME's speed against the stock explainer, and its faithfulness.

python benchmarks/explanations.py speed
python benchmarks/explanations.py faithfulness val|test [LEAVES]    # evenly spaced; by default all
"""

import contextlib
import io
import sys

import cv2
import numpy as np
from leaves import camera_frames, labelled_photos
from lime.lime_image import LimeImageExplainer
from peers import MOBILENET_V2, Classifier
from race import judge, race
from scipy.special import softmax
from tqdm import tqdm

from cottonscout import Diagnoser
from cottonscout.explain import Explainer, overlay
from cottonscout.explain.superpixels import hide
from cottonscout.preprocess import network_input

HIDDEN_SHARE = 0.2
RANDOM_DRAWS = 8


def speed():
    for threads in (1, 2):
        cv2.setNumThreads(threads)
        peer = Classifier(MOBILENET_V2, threads)

        def stock(frame, peer=peer):
            with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar.
                LimeImageExplainer().explain_instance(
                    cv2.resize(frame, (224, 224)),
                    lambda images: [softmax(peer.classify(image)) for image in images],
                )

        rivals = {"stock": stock}
        for tier in ("fast", "careful"):
            explainer = Explainer(Diagnoser(tier=tier, threads=threads))
            rivals[tier] = lambda frame, explainer=explainer: overlay(frame, explainer.explain(frame))
        ms = race(rivals, camera_frames(5), rounds=5)
        print(f"\n{threads} thread(s): " + ", ".join(f"{name} {taken:.0f} ms" for name, taken in ms.items()))
        for tier in ("fast", "careful"):
            judge(f"{tier} against stock lime_image on MobileNetV2", ms["stock"] / ms[tier], "x", at_least=3)


def probabilities_when_hidden(diagnoser, frame, rng):
    """The class's probability with the top superpixels hidden, then with as many random ones."""
    explanation = Explainer(diagnoser).explain(frame)
    image = network_input(frame, diagnoser.spec.input_size, explanation.region)
    index = diagnoser.bundle.manifest.classes.index(explanation.explained)
    ranked = 1 + np.argsort(-explanation.weights[1:])
    count = max(1, round(HIDDEN_SHARE * len(ranked)))
    choices = [ranked[:count], *(rng.choice(ranked, count, replace=False) for _ in range(RANDOM_DRAWS))]
    numbers = np.arange(len(explanation.weights))
    return [
        diagnoser.probabilities(hide(image, explanation.superpixels, np.isin(numbers, chosen)))[index]
        for chosen in choices
    ]


def faithfulness(split, leaves=None):
    diseased = [path for path, label in labelled_photos(split) if "healthy" not in label.split("|")]
    count = min(len(diseased), int(leaves or len(diseased)))
    diseased = [diseased[index * len(diseased) // count] for index in range(count)]
    for tier in ("fast", "careful"):
        diagnoser, rng = Diagnoser(tier=tier, threads=1), np.random.default_rng(0)
        left = np.array(
            [
                probabilities_when_hidden(diagnoser, diagnoser.read(path), rng)
                for path in tqdm(diseased, disable=None)
            ]
        )
        top, random = left[:, 0], left[:, 1:].mean(axis=1)
        print(f"{diagnoser.bundle.id}, {tier}, {len(left)} diseased {split} leaves")
        print(f"Mean probability: {top.mean():.2f} with the top hidden, {random.mean():.2f} with random ones")
        judge("Top regions beat the mean of random ones", 100 * np.mean(top < random), "%", at_least=90)


if __name__ == "__main__":
    {"speed": speed, "faithfulness": faithfulness}[sys.argv[1]](*sys.argv[2:])
