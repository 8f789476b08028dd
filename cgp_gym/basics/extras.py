"""Importing what only the `[viz]` extra installs."""

import importlib
from typing import Any


def import_viz(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module}, from the viz extra. Install it with: pip install 'cgp_gym[viz]'"
        ) from error
