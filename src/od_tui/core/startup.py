"""What each of our processes does first."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def collect_garbage_less_often() -> None:
    """Imports and the fold make many objects that all live on, and looking through them is time lost."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor need they be looked through on the way out
