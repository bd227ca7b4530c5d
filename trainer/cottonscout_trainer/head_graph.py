"""One epoch of a dense head as a TensorFlow graph.

A search trains hundreds of heads. Keras would trace a graph for each and return to Python at every step, so
all heads share one graph of unknown width that runs a whole epoch, with fused optimiser steps.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Literal

import keras
import tensorflow as tf

from cottonscout_trainer.losses import class_loss

Activation = Literal["relu", "leaky_relu", "sigmoid", "tanh", "swish"]
Optimiser = Literal["adamw", "sgd"]
_Pair = tuple[tf.Tensor, tf.Tensor]

NORM_MOMENTUM = 0.9  # Keras's 0.99 would not settle in the few steps that a small data set gives.
NORM_EPSILON = 1e-3
_MOMENTUM, _SQUARE_MOMENTUM, _ADAM_EPSILON = 0.9, 0.999, 1e-7
TRAINED = 6  # The running mean and variance follow these weights.


def predict(weights: Sequence[tf.Tensor], features: tf.Tensor, activation: Activation) -> tf.Tensor:
    mean, variance = weights[TRAINED:]
    return _output(weights, _hidden(weights, features, activation), mean, variance, kept=1.0)


def _hidden(weights: Sequence[tf.Tensor], features: tf.Tensor, activation: Activation) -> tf.Tensor:
    return keras.activations.get(activation)(tf.nn.bias_add(tf.matmul(features, weights[0]), weights[1]))


def _output(
    weights: Sequence[tf.Tensor], hidden: tf.Tensor, mean: tf.Tensor, variance: tf.Tensor, kept: tf.Tensor
) -> tf.Tensor:
    gain, offset, kernel, bias = weights[2:TRAINED]
    normal = tf.nn.batch_normalization(hidden, mean, variance, offset, gain, NORM_EPSILON)
    return tf.nn.bias_add(tf.matmul(normal * kept, kernel), bias)


@functools.cache
def epoch_graph(activation: Activation, optimiser: Optimiser, gamma: float) -> Callable[..., _Pair]:
    @tf.function(reduce_retracing=True, autograph=False)
    def run_epoch(
        weights: list[tf.Variable],
        moments: list[list[tf.Variable]],
        train: _Pair,
        val: _Pair,
        batches: tf.Tensor,
        rates: tf.Tensor,
        clock: tf.Tensor,
    ) -> _Pair:
        """Gives the four curves' values and the validation logits. `clock` is a seed and the steps so far."""
        features, allowed = train
        learning_rate, decay, dropout = tf.unstack(rates)
        seed, steps_before = tf.unstack(clock)
        steps = tf.shape(batches, tf.int64)[0]

        def step(index: tf.Tensor, totals: tf.Tensor) -> _Pair:
            labels = tf.gather(allowed, batches[index])
            with tf.GradientTape() as tape:
                hidden = _hidden(weights, tf.gather(features, batches[index]), activation)
                mean, variance = tf.nn.moments(hidden, [0])
                chance = tf.random.stateless_uniform(tf.shape(hidden), tf.stack([seed, index]))
                kept = tf.cast(chance >= dropout, tf.float32) / (1 - dropout)
                logits = _output(weights, hidden, mean, variance, kept)
                loss = tf.reduce_mean(class_loss(labels, logits, gamma))
            gradients = tape.gradient(loss, weights[:TRAINED])
            count = tf.cast(steps_before + index + 1, tf.float32)
            with tf.control_dependencies(gradients):  # Or a weight still being read is copied to update it.
                tf.cond(decay > 0, lambda: _shrink(weights, learning_rate * decay), tf.no_op)
                for each in zip(weights, gradients, *moments, strict=False):
                    _update(optimiser, learning_rate, count, *each)
            for running, now in zip(weights[TRAINED:], (mean, variance), strict=True):
                running.assign_sub((running - now) * (1 - NORM_MOMENTUM))
            return index + 1, totals + tf.stack([loss, _accuracy(labels, logits)])

        start = (tf.constant(0, tf.int64), tf.zeros(2))
        _, totals = tf.while_loop(lambda index, _: index < steps, step, start, parallel_iterations=1)
        logits = predict(weights, val[0], activation)
        scores = [tf.reduce_mean(class_loss(val[1], logits, gamma)), _accuracy(val[1], logits)]
        return tf.concat([totals / tf.cast(steps, tf.float32), scores], 0), logits

    return run_epoch


def _accuracy(allowed: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.cast(tf.gather(allowed, tf.argmax(logits, 1), batch_dims=1), tf.float32))


def _shrink(weights: list[tf.Variable], share: tf.Tensor) -> tf.Operation:
    return tf.group([weight.assign_sub(weight * share, read_value=False) for weight in weights[:TRAINED]])


def _update(
    optimiser: Optimiser,
    learning_rate: tf.Tensor,
    count: tf.Tensor,
    weight: tf.Variable,
    gradient: tf.Tensor,
    first: tf.Variable,
    second: tf.Variable,
) -> None:
    shared = {"var": weight.handle, "grad": gradient, "lr": learning_rate}
    if optimiser == "sgd":
        tf.raw_ops.ResourceApplyKerasMomentum(accum=first.handle, momentum=_MOMENTUM, **shared)
    else:
        tf.raw_ops.ResourceApplyAdam(
            m=first.handle,
            v=second.handle,
            beta1=_MOMENTUM,
            beta2=_SQUARE_MOMENTUM,
            beta1_power=_MOMENTUM**count,
            beta2_power=_SQUARE_MOMENTUM**count,
            epsilon=_ADAM_EPSILON,
            **shared,
        )
