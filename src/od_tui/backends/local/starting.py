"""Make sessions and start runs. Everything that can be refused is checked before anything is stored."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from od_tui.agents.protocol import AgentInfo
from od_tui.agents.registry import find_agent
from od_tui.backends.local.snapshots import Draft, draft, keep_files, would_collide
from od_tui.core import clock
from od_tui.core.codec import to_json
from od_tui.core.errors import OdError, describe_os_error
from od_tui.core.files import make_private_folder
from od_tui.core.processes import identify
from od_tui.core.text import clean, one_line
from od_tui.engine.liveness import launch_worker, try_run_lock
from od_tui.sessions.objects import FileEntry, Manifest, Objects
from od_tui.sessions.records import ACTIVE, Run, RunRequest, Session, Snapshot

if TYPE_CHECKING:
    from od_tui.backends.local import LocalBackend

_SESSION_ID = re.compile(r"(?!\.+\Z)[A-Za-z0-9._-]{1,128}")
_LONGEST_MADE_TITLE = 70


class Starter:
    def __init__(self, backend: LocalBackend) -> None:
        self._backend = backend
        self._store = backend.store

    def create_session(self, request: RunRequest) -> Session:
        with _clear_system_errors():
            return self._create(request, self._draft(request) if request.plugin else None)

    def start(self, request: RunRequest) -> Run:
        if known := self._already_started(request):
            return known
        session = self._backend.sessions.get(request.session_id) if request.session_id else None
        if (
            session
            and request.workdir
            and os.path.realpath(request.workdir) != os.path.realpath(session.workdir)
        ):
            raise OdError(
                "bad-usage", f"The session already works in {session.workdir}, and cannot be moved."
            )
        if not request.plugin and not (session and session.snapshot_id):
            return self._start_without_plugin(session, request)
        with _clear_system_errors():
            if session and not request.plugin:
                snapshot = self._pinned_snapshot(session, request)
                agent = self._agent(request, session)
            else:
                pending = self._draft(request, session)
                agent = self._agent(request, session)
                session = self._pin(session, pending) if session else self._create(request, pending)
                snapshot = self._store.sessions.snapshot(session.snapshot_id or "")
            return self._launch(self._pipeline_run(session, snapshot, request, agent), request)

    def send(self, session_id: str, text: str, options: RunRequest) -> Run:
        request = replace(options, session_id=session_id, message=text)
        if known := self._already_started(request):
            return known
        return self._start_without_plugin(self._backend.sessions.get(session_id), request)

    def resume(self, run_id: str) -> Run:
        from od_tui.sessions.fold import fold

        run = self._backend.runs.get(run_id)
        if run.status in ACTIVE or run.status == "succeeded":
            state = "is still going" if run.status in ACTIVE else "has finished"
            raise OdError("not-resumable", f"The run {state}, so there is nothing to resume.")
        if any(other.kind == run.kind for other in self._store.runs.all(run.session_id, active=True)):
            raise OdError(
                "not-resumable", "The session already has such a run going. Wait for it, or stop it."
            )
        stages = fold(run, self._store.events.read(run_id)).stages
        unfinished = [i for i, stage in enumerate(stages) if stage.status in ("pending", "stopped", "failed")]
        fresh = Run(id=str(uuid.uuid4()), session_id=run.session_id, created_at=clock.now_ms())
        carried = (
            "kind",
            "agent_id",
            "agent_protocol",
            "model",
            "plugin_id",
            "snapshot_id",
            "stages",
            "grants",
        )
        resumed = replace(
            fresh,
            **{name: getattr(run, name) for name in (*carried, "message", "max_tokens", "unattended")},
            first_stage=unfinished[0] if unfinished else len(stages),
        )
        with _clear_system_errors():
            return self._launch(resumed)

    def rerun(self, session_id: str, pinned: bool, from_stage: str | None, grants: Sequence[str]) -> Run:
        source = self._backend.sessions.get(session_id)
        if source.snapshot_id is None:
            raise OdError("bad-usage", "The session has no plugin to run again.")
        old = self._store.sessions.snapshot(source.snapshot_id)
        runs = [run for run in self._store.runs.all(session_id) if run.kind == "pipeline"]
        # Always a fresh workspace: a rerun never touches the user's own folder.
        request = replace(old.request, session_id=None, request_id=None, workdir=None, grants=tuple(grants))
        request = replace(request, agent=runs[-1].agent_id, model=runs[-1].model) if runs else request
        with _clear_system_errors():
            pending = self._replay_draft(source, old, request) if pinned else self._edited_draft(old, request)
            stage_ids = [stage.id for stage in pending.snapshot.stages]
            if from_stage is not None and from_stage not in stage_ids:
                raise OdError(
                    "bad-usage", f"There is no stage {from_stage!r}. Choose from: {', '.join(stage_ids)}"
                )
            first_stage = stage_ids.index(from_stage) if from_stage else 0
            files = self._files_before(source, runs, from_stage if first_stage else None)
            agent = self._agent(request, None)
            session = self._create(request, pending)
            kept = {path: entry for path, entry in files.items() if old.files.get(path) != entry.digest}
            self._objects(source.id).place(kept, Path(session.workdir), overwrite=True)
            snapshot = self._store.sessions.snapshot(session.snapshot_id or "")
            return self._launch(
                replace(self._pipeline_run(session, snapshot, request, agent), first_stage=first_stage)
            )

    def _files_before(self, source: Session, runs: list[Run], stage_id: str | None) -> Manifest:
        checkpoints = self._store.checkpoints
        if not runs:
            return {}
        ids = [stage.id for stage in runs[-1].stages]
        if stage_id is None or stage_id in ids[runs[0].first_stage : runs[0].first_stage + 1]:
            return checkpoints.baseline(runs[0]) or {}
        position = ids.index(stage_id) if stage_id in ids else 0
        taken = checkpoints.all(source.id)
        before = [each for each in taken if each.stage_id in ids[:position]]
        if not before or not any(each.stage_id in ids[position - 1 :] for each in taken):
            message = f"The session has no files from just before {stage_id!r}. Choose an earlier stage."
            raise OdError("checkpoint-not-found", message)
        return checkpoints.files(source.id, before[-1].id)

    def _edited_draft(self, old: Snapshot, request: RunRequest) -> Draft:
        """The old values on the plugin as it is now, which may have lost inputs or stages."""
        catalog = self._backend.plugins.catalog
        try:
            plugin = catalog.get(request.plugin or old.plugin.id)
        except OdError:
            request = replace(request, plugin=old.plugin.summary.path)
            # Naming a folder trusts it, which one that was merely found or downloaded must not gain.
            if (
                old.plugin.summary.source not in ("named", "settings")
                or not Path(old.plugin.summary.path).is_dir()
            ):
                raise
            plugin = catalog.get(old.plugin.summary.path)
        inputs = {
            field.name: request.inputs[field.name] for field in plugin.inputs if field.name in request.inputs
        }
        skipped = tuple(
            stage.id for stage in plugin.stages if stage.added and stage.id in request.skipped_stages
        )
        return self._draft(replace(request, inputs=inputs, skipped_stages=skipped))

    def _replay_draft(self, source: Session, old: Snapshot, request: RunRequest) -> Draft:
        objects = self._objects(source.id)
        sources = {path: kept for path, digest in old.files.items() if (kept := objects.path(digest))}
        return Draft(
            replace(old, grants=self._regrant(old, request), request=request, created_at=clock.now_ms()),
            sources,
        )

    def _pinned_snapshot(self, session: Session, request: RunRequest) -> Snapshot:
        snapshot = self._store.sessions.snapshot(session.snapshot_id or "")
        has_run = any(
            run.kind == "pipeline" and run.snapshot_id == snapshot.id
            for run in self._store.runs.all(session.id)
        )
        request = request if has_run else replace(request, grants=(*request.grants, *snapshot.grants))
        return replace(snapshot, grants=self._regrant(snapshot, request))

    def _regrant(self, snapshot: Snapshot, request: RunRequest) -> tuple[str, ...]:
        """Elevated grants lapse with their run; the pinned text is still the text that was agreed to."""
        trust = self._backend.plugins.grants
        ordinary = [item.name for item in trust.checklist(snapshot.plugin) if not item.elevated]
        return trust.require(snapshot.plugin, [*request.grants, *ordinary])

    def _draft(self, request: RunRequest, session: Session | None = None) -> Draft:
        plugins = self._backend.plugins
        if session and session.snapshot_id and plugins.get(request.plugin or "").id == session.plugin_id:
            names = {field.name for field in plugins.get(request.plugin or "").inputs}
            earlier = self._store.sessions.snapshot(session.snapshot_id).request.inputs
            request = replace(
                request, inputs={k: v for k, v in earlier.items() if k in names} | dict(request.inputs)
            )
        pending = draft(plugins.catalog, request, aside=bool(session and session.is_users_folder))
        if session and would_collide(pending, Path(session.workdir)):
            pending = draft(plugins.catalog, request, aside=True)
        grants = plugins.grants.require(pending.snapshot.plugin, request.grants)
        return replace(pending, snapshot=replace(pending.snapshot, grants=grants))

    def _create(self, request: RunRequest, pending: Draft | None) -> Session:
        sessions = self._store.sessions
        session_id = request.session_id or os.urandom(5).hex()
        if not _SESSION_ID.fullmatch(session_id):
            raise OdError("bad-usage", "A session id is 1 to 128 letters, digits, '.', '_' or '-'.")
        users_folder = _users_folder(request.workdir) if request.workdir else None
        folder = sessions.folder(session_id)
        if sessions.find(session_id) or folder.exists():
            raise OdError("session-exists", f"The session id {session_id!r} is taken.")
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700)
        try:
            workspace = Path(users_folder) if users_folder else make_private_folder(folder / "workspace")
            snapshot = keep_files(pending, Objects(folder), workspace) if pending else None
            with self._store.database.write():
                sessions.add(session_id, _title(request, snapshot), users_folder)
                if snapshot:
                    sessions.pin(session_id, snapshot)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return sessions.get(session_id)

    def _pin(self, session: Session, pending: Draft) -> Session:
        self._restore_workspace(session)
        snapshot = keep_files(pending, self._objects(session.id), Path(session.workdir))
        self._store.sessions.pin(session.id, snapshot)
        return replace(session, snapshot_id=snapshot.id, plugin_id=snapshot.plugin.id)

    def _agent(self, request: RunRequest, session: Session | None) -> AgentInfo:
        wanted = request.agent or (session.agent_id if session else None)
        return find_agent(self._backend.home, self._backend.settings, wanted)

    def _new_run(self, session: Session, request: RunRequest, agent: AgentInfo) -> Run:
        earlier = [run for run in self._store.runs.all(session.id) if run.agent_id == agent.id]
        return Run(
            id=str(uuid.uuid4()),
            session_id=session.id,
            kind="message",
            message=clean(request.message).strip(),
            agent_id=agent.id,
            agent_protocol=agent.protocol,
            model=request.model or (earlier[-1].model if earlier else None),
            plugin_id=session.plugin_id,
            snapshot_id=session.snapshot_id,
            max_tokens=request.max_tokens or self._backend.settings.max_tokens,
            unattended=request.unattended,
            created_at=clock.now_ms(),
        )

    def _pipeline_run(
        self, session: Session, snapshot: Snapshot, request: RunRequest, agent: AgentInfo
    ) -> Run:
        return replace(
            self._new_run(session, request, agent),
            kind="pipeline",
            message=clean(snapshot.request_text(request.message or None)),
            stages=snapshot.stages,
            grants=snapshot.grants,
        )

    def _start_without_plugin(self, session: Session | None, request: RunRequest) -> Run:
        """One plain turn. In a plugin's session it has the stored grants, and those of the request."""
        if not clean(request.message).strip():
            raise OdError("bad-usage", "The message is empty.")
        agent, grants = self._agent(request, session), request.grants
        if session and session.snapshot_id:
            plugin = self._store.sessions.snapshot(session.snapshot_id).plugin
            grants = tuple(
                item.name for item in self._backend.plugins.grants.checklist(plugin, grants) if item.granted
            )
        with _clear_system_errors():
            session = session or self._create(request, None)
            return self._launch(replace(self._new_run(session, request, agent), grants=grants), request)

    def _launch(self, run: Run, request: RunRequest | None = None) -> Run:
        home, runs = self._backend.home, self._store.runs
        self._restore_workspace(self._store.sessions.get(run.session_id))
        with try_run_lock(home, run.id) as lock:
            assert lock is not None, "nobody else knows this run's id yet"
            with self._store.database.write():
                if request and (known := self._already_started(request)):
                    return known
                self._store.sessions.get(run.session_id)  # it may have been deleted meanwhile
                runs.add(
                    run, *((request.request_id, _digest(request)) if request and request.request_id else ())
                )
            if worker := identify(launch_worker(home, run.id, lock, self._backend.worker_environment)):
                runs.note_process(run.id, worker)
        return run

    def _already_started(self, request: RunRequest) -> Run | None:
        return (
            self._store.runs.requested_as(request.request_id, _digest(request))
            if request.request_id
            else None
        )

    def _restore_workspace(self, session: Session) -> None:
        """A workspace of ours that has vanished comes back from its last checkpoint."""
        workspace = Path(session.workdir)
        if workspace.is_dir():
            return
        if session.is_users_folder:
            raise OdError(
                "workspace-missing", f"The session's folder {workspace} is gone. Put it back first."
            )
        pinned = self._store.sessions.snapshot(session.snapshot_id).files if session.snapshot_id else {}
        files = self._store.checkpoints.latest(session.id) or {p: FileEntry(d) for p, d in pinned.items()}
        self._objects(session.id).place(files, make_private_folder(workspace))

    def _objects(self, session_id: str) -> Objects:
        return Objects(self._store.sessions.folder(session_id))


@contextmanager
def _clear_system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Free some room, or set OD_TUI_HOME to a folder that you can write to."
        raise OdError("system-error", f"Nothing was started. {describe_os_error(error)}. {remedy}") from error


def _users_folder(workdir: str) -> str:
    folder = Path(workdir).expanduser().resolve()
    if not folder.is_dir():
        problem = f"{folder} is not a folder"
        raise OdError("invalid-input", f"The working folder {problem}.", {"fields": {"workdir": problem}})
    return str(folder)


def _title(request: RunRequest, snapshot: Snapshot | None) -> str:
    """What the user typed says more than the plugin's name alone."""
    if title := one_line(request.title or "", 200):
        return title
    if snapshot is None:
        return one_line(request.message, _LONGEST_MADE_TITLE) or "Untitled"
    typed = [
        field for field in snapshot.plugin.inputs if field.type in ("string", "text") and not field.options
    ]
    named = [str(snapshot.inputs[field.name]) for field in typed if field.name in snapshot.inputs]
    subject = one_line(next(iter(named), request.message), _LONGEST_MADE_TITLE // 2)
    return one_line(
        f"{subject} · {snapshot.plugin.title}" if subject else snapshot.plugin.title, _LONGEST_MADE_TITLE
    )


def _digest(request: RunRequest) -> str:
    return hashlib.sha256(json.dumps(to_json(request), sort_keys=True).encode()).hexdigest()
