"""The built-in tool loop in the test's own process, with a host that keeps what it is shown."""

import os

from od_tui.agents.api.agent import ApiAgent
from od_tui.agents.protocol import AgentContext, Spent, Text, ThreadStarted, ToolResult, Turn
from od_tui.core.settings import AgentSettings, Settings

WIRES = ("openai", "anthropic")
KEY = "made-up-key-for-tests"


def call(tool, **arguments):
    return {"tool": tool, "args": arguments}


class RecordingHost:
    def __init__(self, budget=None):
        self.events = []
        self.budget = budget

    def emit(self, event):
        self.events.append(event)

    def tokens_left(self):
        spent = sum(event.usage.tokens for event in self.of(Spent))
        return None if self.budget is None else self.budget - spent

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def results(self):
        return self.of(ToolResult)

    @property
    def text(self):
        return "".join(event.delta for event in self.of(Text))

    @property
    def thread_id(self):
        return next((event.id for event in self.of(ThreadStarted)), None)


class LoopBench:
    def __init__(self, root, server):
        self.server = server
        self.workspace = root / "workspace"
        self.workspace.mkdir()
        self.state_folder = root / "state"
        self.host = RecordingHost()
        self._agents = []

    def agent(self, wire="openai", *, settings=None, config=None, **context):
        table = {"model": f"{wire}:m1", "base_url": f"{self.server.url}/v1", "api_key_env": "MODEL_PASSWORD"}
        endpoint = AgentSettings(protocol="api", **table | (config or {}))
        environment = {**os.environ, "MODEL_PASSWORD": KEY}
        context = {"state_folder": self.state_folder, "environment": environment} | context
        settings = Settings(agents={"test": endpoint}, **settings or {})
        self._agents.append(ApiAgent(endpoint, AgentContext(self.workspace, **context), settings))
        return self._agents[-1]

    async def turn(self, agent, prompt="Make a card."):
        """On the thread that was announced, as the engine does it."""
        await agent.run_turn(Turn(prompt, self.host.thread_id), self.host)

    async def run(self, *steps, **options):
        self.server.script([*steps, {"text": "Done."}])
        await self.turn(self.agent(**options))
        return self.host.results

    async def close(self):
        for agent in self._agents:
            await agent.close()
