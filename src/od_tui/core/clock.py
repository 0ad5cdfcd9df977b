"""Wall-clock time. Call it as `clock.now_ms()`, so that a test can freeze it."""

import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000
