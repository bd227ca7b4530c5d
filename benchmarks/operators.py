"""Checks that XNNPACK runs every operator of a bundle's graphs.

python benchmarks/operators.py [BUNDLE]
"""

import sys

from ai_edge_litert.interpreter import Interpreter

from cottonscout.bundle import Bundle


def runs_whole(path):
    """Whether one delegate node leads from the graph's input to all of its outputs."""
    interpreter = Interpreter(model_path=str(path))
    interpreter.allocate_tensors()
    nodes = interpreter._get_ops_details()
    delegated = [node for node in nodes if node["op_name"] == "DELEGATE"]
    ends = {
        details["index"] for details in interpreter.get_input_details() + interpreter.get_output_details()
    }
    whole = len(delegated) == 1 and ends <= {*delegated[0]["inputs"], *delegated[0]["outputs"]}
    print(f"{path.name}: {len(nodes) - len(delegated)} operators, {'all' if whole else 'NOT all'} in XNNPACK")
    return whole


if __name__ == "__main__":
    bundle = Bundle.open(*sys.argv[1:])
    files = [
        file for tier in bundle.manifest.tiers.values() for file in tier.files if file.backend == "tflite"
    ]
    verdicts = [runs_whole(bundle.verified_path(file)) for file in files]
    sys.exit(0 if all(verdicts) else 1)
