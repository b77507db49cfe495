"""What went wrong in learning, in plain words."""

import logging

from annotator.errors import UserError
from db.faults import StorageError
from models import devices

log = logging.getLogger(__name__)


def explain(error: Exception) -> str:
    if isinstance(error, UserError | StorageError):
        return str(error)
    if devices.is_gpu_full(error):
        return (
            "The GPU ran out of memory. Close other programs that use it, or choose a smaller "
            "encoder, then press Retrain."
        )
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "The machine ran out of memory. Close other programs, or choose a smaller encoder."
    if isinstance(error, OSError) or "I/O error" in str(error):
        return f"The model's files could not be written or read: {error}. Is the disk full?"
    log.error("Learning failed", exc_info=error)
    return f"Learning stopped on an unexpected error: {type(error).__name__}: {error}"
