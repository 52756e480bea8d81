"""How hot loops are compiled, and the keyed random numbers that they share."""

import hashlib
import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_FILES = {
    ".".join(file.relative_to(_PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in _PACKAGE.rglob("*.py")
}
_IMPORT = re.compile(r"^ *from (askless[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_SETTING = threading.Lock()


@cache
def _source(file: Path) -> tuple[bytes, set[Path]]:
    """A module's digest, and the package's modules that it imports."""
    text = file.read_text(encoding="utf-8")
    imported = (
        _FILES.get(f"{module}.{name}") or _FILES.get(module)
        for module, names in _IMPORT.findall(text)
        for name in re.findall(r"\w+", names)
    )
    return hashlib.sha256(text.encode()).digest(), set(filter(None, imported))


@cache
def _stamp(file: Path) -> frozenset[bytes]:
    """The digests of a module and of all that it imports from the package, directly or not."""
    reached = [file]
    for module in reached:
        reached += _source(module)[1].difference(reached)
    return frozenset(_source(module)[0] for module in reached)


class _Locator:
    """Numba's usual places for a cache, under a wider stamp.

    A kernel's machine code includes the kernels and constants that it takes from other files, but Numba's own stamp
    covers one file. It would go on running the old code after an edit to any of the others.
    """

    @staticmethod
    def from_function(function: Callable[..., Any], file: str) -> Any:
        places: list[Any] = [caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        for place in places:
            if locator := place.from_function(function, file):
                locator.get_source_stamp = lambda: _stamp(Path(file))
                return locator
        return None


class _Announcer(event.Listener):
    """Logs the first of our kernels that has to be compiled, since the wait would otherwise look like a hang."""

    said = False

    def on_start(self, start: Any) -> None:
        if not self.said and start.data["dispatcher"].py_func.__module__ in _FILES:
            self.said = True
            logging.getLogger(__name__).info("Compiling for this machine. It takes some seconds, the first time only.")

    def on_end(self, end: Any) -> None:
        pass


cast(Any, event).register("numba:compile", _Announcer())


def kernel(*, lean: bool = False, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached on disk and free of the GIL, keeping the function's signature for type checkers.

    A `lean` kernel is part of an inner loop. It is compiled into its callers and counts no references to arrays, which
    can cost more than its work, so it can neither make nor return one.
    """
    options |= {"_nrt": not lean, "forceinline": lean, "no_cfunc_wrapper": True}

    def decorate(function: Function) -> Function:
        compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        config: Any = numba.config
        if not config.DISABLE_JIT:
            with _SETTING:  # The setting is the whole process's, so it is put back for other people's functions.
                theirs, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}._Locator"
                with suppress(RuntimeError):  # No place can be written to, so each process compiles for itself.
                    compiled.enable_caching()
                config.CACHE_LOCATOR_CLASSES = theirs
        return cast(Function, compiled)

    return decorate


@kernel()
def mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: every input bit reaches every output bit."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel()
def uniform(seed: int, position: int) -> float:
    """A draw from [0, 1) that depends on nothing but its arguments, so chunks and restarts cannot change it."""
    step = np.uint64(0x9E3779B97F4A7C15)
    bits = mix(mix(np.uint64(seed) + step) + np.uint64(position) * step)
    return float(bits >> np.uint64(11)) / 2.0**53


@kernel()
def uniforms(seed: int, positions: NDArray[np.int64]) -> NDArray[np.float64]:
    """`uniform` at each position."""
    draws = np.empty(len(positions))
    for i in range(len(positions)):
        draws[i] = uniform(seed, positions[i])
    return draws
