"""The worker's entry point. `liveness.launch_worker` gives the arguments."""

import signal
import sys

from od_tui.core.startup import collect_garbage_less_often

if __name__ == "__main__":
    # A SIGTERM that comes during the imports is held until the worker can treat it as a cancel.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    collect_garbage_less_often()
    from od_tui.engine.worker import main

    raise SystemExit(main(*sys.argv[1:]))
