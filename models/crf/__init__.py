"""A linear-chain conditional random field.

Exported models carry a copy of this package under another name, so its imports are relative
and it depends on torch, NumPy and Numba alone.
"""

from .layer import CRF, Constraints

__all__ = ["CRF", "Constraints"]
