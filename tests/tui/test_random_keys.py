"""No run of keys, resizes and saves ends the app."""

import random

import pytest

from od_tui.tui import navigation
from od_tui.tui.actions import all_tables, split_keys
from support.app import open_app
from support.runs import CRITIQUE, PAGE, finish, score, stage, start

# These end or suspend the app, as they are meant to.
LEFT_OUT = {"app.leave", "app.quit", "app.interrupt", "app.suspend_process"}
PATH_KEYS = {
    "/",
    "slash",
    ".",
    "full_stop",
}  # typed into a prompt, they could name a place outside the sandbox
SIZES = [(80, 24), (140, 40), (60, 16), (20, 5), (200, 50)]


def every_key():
    actions = {action_id: action for table in all_tables() for action_id, action in table.actions.items()}
    ending = {key for action_id in LEFT_OUT for key in split_keys(actions[action_id].keys)}
    return sorted(
        {key for action in actions.values() for key in split_keys(action.keys)} - ending - PATH_KEYS
    )


@pytest.mark.parametrize("seed", range(3))
async def test_random_keys_crash_no_screen(sandbox, monkeypatch, seed):
    for screen_that_uses_the_network in ("open_install", "open_endpoints"):
        monkeypatch.setattr(navigation, screen_that_uses_the_network, lambda *_: None)
    inputs = [{"name": "topic", "default": "tea"}, {"name": "size", "type": "select", "options": ["s", "l"]}]
    sandbox.plugin(inputs=inputs, stages=[stage("draft", "file-write"), CRITIQUE])
    sandbox.scripted_agent({"write": {"index.html": PAGE}, "say": score(5)})
    backend = sandbox.backend()
    finish(backend, start(backend))
    chance = random.Random(seed)
    keys = every_key() + ["enter", "escape", "2"] * 6

    async with open_app(sandbox, backend=backend, toasts=True) as ui:
        for _ in range(50):
            await ui.press(*chance.choices(keys, k=4))
            if chance.random() < 0.1:
                await ui.resize(*chance.choice(SIZES))
            if chance.random() < 0.05:
                sandbox.plugin(inputs=chance.sample(inputs, chance.randrange(3)))
            assert ui.app.is_running and ui.app.crash is None
