"""Shelfwise turns messy product listings into structured data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shelfwise.errors import ShelfwiseError

if TYPE_CHECKING:
    from shelfwise.enrich.extractor import Extractor

__all__ = ["Extractor", "ShelfwiseError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Import the extractor on first use, so that the command line and the stages start without it."""
    if name == "Extractor":
        return import_module("shelfwise.enrich.extractor").Extractor
    raise AttributeError(f"module 'shelfwise' has no attribute '{name}'")
