"""TensorFlow's interpreter, in a process that has the rest of the package too."""

import tensorflow as tf

Interpreter = tf.lite.Interpreter
OpResolverType = tf.lite.experimental.OpResolverType
