"""A `text` agent program whose replies come from a JSON list of turns. The last turn repeats.

A turn may have, in the order they happen: `write` (path to content), `shell`, `say` (text, or a list
of chunks), `wait_for` (a gate that `Sandbox.release` opens), `then_say`, `stderr` and `exit`.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def say(chunks):
    for chunk in [chunks] if isinstance(chunks, str) else chunks:
        print(chunk, end="", flush=True)


def main(script):
    turns = json.loads(script.read_text())
    variables = {name: value for name, value in os.environ.items() if name.startswith("OD_")}
    given = {"prompt": sys.stdin.read(), "cwd": os.getcwd(), "pid": os.getpid(), "env": variables}
    with script.with_suffix(".log").open("a+") as log:
        log.seek(0)
        turn = turns[min(len(log.readlines()), len(turns) - 1)]
        log.write(json.dumps(given) + "\n")
    for path, content in turn.get("write", {}).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content)
    if "shell" in turn:
        subprocess.run(turn["shell"], shell=True, check=True)
    say(turn.get("say", ""))
    while "wait_for" in turn and not script.with_name(turn["wait_for"]).exists():
        time.sleep(0.02)
    say(turn.get("then_say", ""))
    sys.stderr.write(turn.get("stderr", ""))
    return turn.get("exit", 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
