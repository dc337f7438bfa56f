"""Runs the engine in new processes, so that the caller's memory adds nothing to a peak."""

import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def in_new_process(module: str, function: str, *arguments: object) -> Any:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"{__package__}.python_api"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_call, module, function, *arguments).result()


def _call(module: str, function: str, *arguments: object) -> Any:
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)(*arguments)
