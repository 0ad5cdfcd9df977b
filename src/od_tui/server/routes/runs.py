"""Start, list, stop and rate runs."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from od_tui.core import clock
from od_tui.core.codec import to_json
from od_tui.core.errors import OdError
from od_tui.server import reach, shapes
from od_tui.server.forms import FormBody, read_form
from od_tui.server.routes.projects import check_conversation
from od_tui.server.routes.questions import answer_from_message
from od_tui.server.routing import Body, Call, Routes
from od_tui.server.shapes import Json
from od_tui.sessions.records import ACTIVE, Run, RunRequest, Session

routes = Routes()


class RunBody(FormBody):
    project_id: str | None = None
    conversation_id: str | None = None
    current_prompt: str | None = None
    applied_plugin_snapshot_id: str | None = None
    client_request_id: str | None = None
    kind: Literal["pipeline", "message"] | None = None


class RerunBody(Body):
    pinned: bool = False
    from_stage: str | None = None
    grant_caps: list[str] = []


class RatingBody(Body):
    rating: Literal["up", "down"] | None
    note: str = ""


@routes("POST /api/runs", status=202)
def start(call: Call) -> Json:
    body, began = call.body(RunBody), clock.now_ms()
    session = _session_of(call, body)
    # `message` is then the whole transcript, which the engine keeps for itself.
    changes = {"message": body.current_prompt or body.message}
    changes |= {"plugin_id": None} if body.applied_plugin_snapshot_id else {}
    request = read_form(call, body.model_copy(update=changes), session)
    request = replace(request, request_id=body.client_request_id or None)
    if session and (answered := answer_from_message(call, session, request.message)):
        return shapes.run(answered) | {"reused": True}
    run = _start(call, request, session, body.kind)
    return shapes.run(run) | {"clientRequestId": request.request_id, "reused": run.created_at < began}


def _session_of(call: Call, body: RunBody) -> Session | None:
    if not body.project_id:
        if body.applied_plugin_snapshot_id or body.kind == "message":
            raise OdError("bad-request", "A follow-up, or a run on a snapshot, needs a projectId.")
        return None
    session = reach.open_session(call, body.project_id)
    check_conversation(session, body.conversation_id)
    if body.applied_plugin_snapshot_id not in (None, "", session.snapshot_id):
        call.backend.sessions.snapshot(body.applied_plugin_snapshot_id or "")
        message = "That snapshot is not the project's own. Give pluginId and pluginInputs to apply a plugin."
        raise OdError("conflict", message)
    pinned = session.snapshot_id
    if pinned and not any(
        run.kind == "pipeline" and run.snapshot_id == pinned for run in call.backend.runs.all(session.id)
    ):
        reach.check_carried_grants(call, call.backend.sessions.snapshot(pinned))  # its first run has them
    return session


def _start(call: Call, request: RunRequest, session: Session | None, kind: str | None) -> Run:
    """Open Design has one kind of run. Here the first walks the pipeline, and later text is a follow-up."""
    runs = call.backend.runs
    if not session or kind == "pipeline" or (request.plugin and not kind):
        return runs.start(request)
    if kind == "message" or not session.snapshot_id:
        return runs.send(session.id, request.message, request)
    if not (request.message and runs.all(session.id)):
        return runs.start(request)
    try:
        return runs.send(session.id, request.message, request)
    except OdError as error:
        if error.code != "idempotency-conflict":
            raise
        return runs.start(request)  # a repeat of the request that started the first run


@routes("GET /api/runs")
def list_runs(call: Call) -> Json:
    status = call.query("status")
    runs = call.backend.runs.all(call.query("projectId") or None, active=status == "active")
    wanted = (run for run in runs if status in ("", "active", run.status, shapes.run_status(run.status)))
    return {"runs": [shapes.run(run) for run in wanted]}


@routes("GET /api/runs/{run}")
def get_run(call: Call) -> Json:
    run = call.backend.runs.get(call.path("run"))
    end = {} if run.status in ACTIVE else call.backend.runs.events(run.id)[-1].data
    return shapes.run(run) | {
        key: end[key] for key in ("artifactPaths", "artifactCount", "resumable") if key in end
    }


@routes("POST /api/runs/{run}/cancel")
def cancel(call: Call) -> Json:
    return {"ok": True, "run": shapes.run(call.backend.runs.cancel(call.path("run")))}


@routes("POST /api/runs/{run}/end-loop")
def end_loop(call: Call) -> Json:
    call.backend.runs.end_loop(call.path("run"))
    return {"ok": True}


@routes("POST /api/runs/{run}/resume", status=202)
def resume(call: Call) -> Json:
    run = call.backend.runs.get(call.path("run"))
    reach.open_session(call, run.session_id)
    reach.check_carried_grants(call, run)
    return shapes.run(call.backend.runs.resume(run.id))


@routes("POST /api/projects/{project}/rerun", status=202)
def rerun(call: Call) -> Json:
    body, session = call.body(RerunBody), reach.open_session(call, call.path("project"))
    reach.check_grants(call, body.grant_caps)
    run = call.backend.runs.rerun(
        session.id, pinned=body.pinned, from_stage=body.from_stage, grants=body.grant_caps
    )
    return shapes.run(run)


@routes("GET /api/runs/{run}/prompts")
def prompts(call: Call) -> Json:
    sent = call.backend.runs.prompts(call.path("run"))
    return {"prompts": [to_json(prompt) | {"text": prompt.text} for prompt in sent]}


@routes("POST /api/runs/{run}/rating")
def rate(call: Call) -> Json:
    body = call.body(RatingBody)
    return {"ok": True, "run": shapes.run(call.backend.runs.rate(call.path("run"), body.rating, body.note))}
