"""What cottonscout is timed against. Run as a script, it is the bare program that classifies photos:

python benchmarks/peers.py PHOTO...
"""

import sys
from pathlib import Path

import cv2
from ai_edge_litert.interpreter import Interpreter

BUILT = Path(__file__).parents[1] / "build" / "benchmarks"
MOBILENET_V2 = BUILT / "mobilenet_v2.tflite"
HYBRID_GA = BUILT / "hybrid_ga.tflite"


class Classifier:
    """Resize, then one TFLite network: no mask, no checks, no verdict."""

    def __init__(self, path, threads):
        self._interpreter = Interpreter(model_path=str(path), num_threads=threads)
        self._interpreter.allocate_tensors()
        details = self._interpreter.get_input_details()[0]
        self._input, self.size = details["index"], int(details["shape"][1])
        self._output = self._interpreter.get_output_details()[0]["index"]

    def classify(self, rgb):
        self._interpreter.set_tensor(self._input, cv2.resize(rgb, (self.size, self.size))[None])
        self._interpreter.invoke()
        return self._interpreter.get_tensor(self._output)[0]


if __name__ == "__main__":
    from os import sched_getaffinity

    peer = Classifier(MOBILENET_V2, min(len(sched_getaffinity(0)), 4))
    for name in sys.argv[1:]:
        small = cv2.resize(cv2.imread(name), (peer.size, peer.size))
        print(name, peer.classify(cv2.cvtColor(small, cv2.COLOR_BGR2RGB)).argmax())
