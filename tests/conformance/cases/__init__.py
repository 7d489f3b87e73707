"""One module of cases per family of operators."""

import importlib
import pkgutil


def every_variant():
    for module in pkgutil.iter_modules(__path__):
        for test in vars(importlib.import_module(f"{__name__}.{module.name}")).values():
            yield from getattr(test, "variants", ())
