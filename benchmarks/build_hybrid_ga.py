"""Builds the first paper's network in float: EfficientNetB3 and InceptionResNetV2 under a dense head.

Its weights are random, which does not change its time.

python benchmarks/build_hybrid_ga.py
"""

import keras
from peers import HYBRID_GA

from cottonscout_converters.tflite import to_tflite
from cottonscout_trainer.heads import HeadSettings, head_layers
from cottonscout_trainer.recipes.hybrid_ga import classifier, joined_backbones

backbones = joined_backbones(224, pretrained=False)
head = keras.Sequential([keras.Input(backbones.output_shape[1:]), *head_layers(HeadSettings(), 6)])
HYBRID_GA.parent.mkdir(parents=True, exist_ok=True)
HYBRID_GA.write_bytes(to_tflite(classifier(backbones, head), "float32"))
print(f"{HYBRID_GA}: {HYBRID_GA.stat().st_size / 1e6:.0f} MB")
