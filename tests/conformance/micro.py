"""TensorFlow Lite Micro's interpreter, with as much of LiteRT's interface as an oracle needs."""

import enum
import itertools

from tflite_micro import runtime

OpResolverType = enum.Enum("OpResolverType", ["BUILTIN_REF"])


class Interpreter:
    """Micro infers no shapes, so a model must store those of its results."""

    def __init__(self, model_content, **_options):
        self._micro = runtime.Interpreter.from_bytes(model_content, arena_size=1 << 22)
        self.invoke = self._micro.invoke
        self.get_tensor = self._micro.get_output

    def allocate_tensors(self):
        """Loading has done it."""

    def set_tensor(self, index, value):
        self._micro.set_input(value, index)

    def get_input_details(self):
        return list(_details(self._micro.get_input_details))

    def get_output_details(self):
        return list(_details(self._micro.get_output_details))


def _details(describe):
    for index in itertools.count():
        try:
            yield describe(index) | {"index": index}
        except IndexError:
            return
