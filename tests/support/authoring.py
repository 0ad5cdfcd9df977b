"""Short ways to write evals and to finish runs."""

import json

from od_tui.sessions.records import ACTIVE, RunRequest
from support.waiting import wait_until


def evals_file(*cases):
    return {"evals/evals.json": json.dumps({"skill_name": "card", "evals": cases}, indent=2)}


def verdicts(*truths):
    """A judge's turn for the scripted agent."""
    entries = [{"number": n, "true": truth, "reason": f"Reason {n}."} for n, truth in enumerate(truths, 1)]
    return {"say": f"Here it is:\n```json\n{json.dumps({'verdicts': entries})}\n```"}


def run_to_end(backend, plugin="card", **request):
    run = backend.runs.start(RunRequest(plugin, **request))
    wait_until(lambda: backend.runs.get(run.id).status not in ACTIVE, "the run to end")
    return backend.runs.get(run.id)
