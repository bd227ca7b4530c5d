"""A real 640x480 frame to a whole Diagnosis, against networks that only classify.

python benchmarks/frames.py [BUNDLE...]    # other recipes' bundles are timed too
"""

import statistics
import sys
from time import perf_counter

import cv2
from leaves import camera_frames
from peers import HYBRID_GA, MOBILENET_V2, Classifier
from race import judge, race

from cottonscout import Diagnoser
from cottonscout.bundle import Bundle

PEER, PAPER = "MobileNetV2, int8", "hybrid-ga network, float"


def share_outside_network(diagnoser, frames):
    shares = []
    for frame in frames * 100:
        start = perf_counter()
        network_ms = diagnoser.diagnose(frame).stages_ms["network"]
        shares.append(100 - 100 * network_ms / (1e3 * (perf_counter() - start)))
    return statistics.median(shares)


def main(others):
    frames, wide_frames = camera_frames(32), camera_frames(32, (1280, 720))
    for threads in (1, 2):
        cv2.setNumThreads(threads)
        fast = Diagnoser(tier="fast", threads=threads)
        rivals = {
            "fast": fast.diagnose,
            PEER: Classifier(MOBILENET_V2, threads).classify,
            "careful": Diagnoser(tier="careful", threads=threads).diagnose,
            PAPER: Classifier(HYBRID_GA, threads).classify,
        }
        for bundle in others:
            for name, tier in bundle.manifest.tiers.items():
                title = f"{bundle.manifest.recipe}, {name}, {tier.files[0].precision}"
                rivals[title] = Diagnoser(bundle, name, threads).diagnose
        ms = race(rivals, frames, rounds=20, turn_s=0.2)
        print(f"\n{fast.bundle.id} on {threads} thread(s)")
        for name, taken in ms.items():
            print(f"  {name:<36}{taken:9.3f} ms")
        judge(f"fast against {PEER}", ms[PEER] / ms["fast"], "x", at_least=3)
        judge(f"fast against the {PAPER}", ms[PAPER] / ms["fast"], "x", at_least=100)
        judge(f"careful against the {PAPER}", ms[PAPER] / ms["careful"], "x", at_least=3)
        judge("fast, share outside the network", share_outside_network(fast, frames), "%", at_most=20)
        wide = race({name: rivals[name] for name in ("fast", PEER)}, wide_frames, rounds=15, turn_s=0.1)
        print(f"fast against {PEER}, on 1280x720 frames: {wide[PEER] / wide['fast']:.2f}x")


if __name__ == "__main__":
    main([Bundle.open(folder) for folder in sys.argv[1:]])
