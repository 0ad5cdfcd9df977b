"""From a checked form to a run: say what is lacking, ask for grants, and start."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from od_tui.plugins.model import Plugin
from od_tui.sessions.records import Run, RunRequest
from od_tui.tui.background import in_thread
from od_tui.tui.dialogs.confirm import ConfirmDialog
from od_tui.tui.form.trust import TrustDialog
from od_tui.tui.plugin_text import unmet_sentence

if TYPE_CHECKING:
    from od_tui.tui.app import OdApp


async def start_run(app: OdApp, plugin: Plugin, request: RunRequest) -> Run | None:
    """None where the user backs out. Call it from a worker."""
    backend, name = app.backend, request.plugin or plugin.id
    if needs := plugin.summary.unmet_needs:
        question = f"{unmet_sentence(needs)} The agent may not be able to finish. Run it anyway?"
        if not await app.push_screen_wait(ConfirmDialog(plugin.title, question)):
            return None
    capabilities = await in_thread(lambda: backend.plugins.capabilities(name))
    if missing := [capability for capability in capabilities if not capability.granted]:
        grant = await app.push_screen_wait(TrustDialog(plugin.title, missing))
        if grant is None:
            return None
        if await in_thread(lambda: backend.plugins.capabilities(name)) != capabilities:
            app.notify(
                "The plugin changed while you were reading. Check its needs again.", severity="warning"
            )
            return await start_run(app, plugin, request)
        if grant.is_stored:
            await in_thread(lambda: backend.plugins.trust(name, grant.names))
        else:
            request = replace(request, grants=grant.names)
    return await in_thread(lambda: backend.runs.start(request))
