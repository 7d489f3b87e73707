"""Writes TensorFlow models and their conversions. It has a process to itself, apart from LiteRT."""

from pathlib import Path

import tensorflow as tf


def frozen(name, function):
    with tf.Graph().as_default() as graph:
        a = tf.compat.v1.placeholder(tf.float32, [1, 3, 4, 1], "input_1")
        b = tf.compat.v1.placeholder(tf.float32, [1], "input_2")
        tf.identity(function(a - b), "output_1")
    Path(f"{name}.pb").write_bytes(graph.as_graph_def().SerializeToString())
    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
        f"{name}.pb", ["input_1", "input_2"], ["output_1"]
    )
    converter.target_spec.supported_ops.add(tf.lite.OpsSet.SELECT_TF_OPS)
    Path(f"{name}.tflite").write_bytes(converter.convert())


class Total(tf.Module):
    def __init__(self):
        self.total = tf.Variable([1.0, 2.0])

    @tf.function(input_signature=[tf.TensorSpec([2], name="x")])
    def add(self, x):
        self.total.assign_add(x)
        return {"total": self.total + 0, "negated": -x}


frozen("erf", tf.math.erf)
frozen("tanh", tf.tanh)
total = Total()
tf.saved_model.save(total, "saved", total.add)
Path("saved.tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model("saved").convert())
