"""An agent: the SDK's own client, on the stdin and stdout of a real `gpupool mcp`."""

import json
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.user import PROGRAMS, eventually


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client
        # The text of every reply and error.
        self.heard = []

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def begin(self, tool, /, **arguments):
        return self._portal.start_task_soon(partial(self.client.call_tool, tool, arguments))

    def call(self, tool, /, **arguments):
        """The client checks the reply against the tool's output schema."""
        result, document = self._ask(tool, arguments)
        assert not result.is_error, document
        assert result.structured_content == document
        return document

    def refusal(self, kind, tool, /, **arguments):
        result, document = self._ask(tool, arguments)
        assert result.is_error and document["error_kind"] == kind, document
        return document["error"]

    def finish(self, tool, /, **arguments):
        """The result of long work."""
        return self.result_of(self.call(tool, **arguments)["operation_id"])

    def result_of(self, operation_id):
        return eventually(lambda: self.call("get_operation", operation_id=operation_id, wait_seconds=10).get("result"))

    def job_that_is(self, state, job_id):
        return eventually(lambda: (job := self.call("get_job", job_id=job_id))["state"] == state and job, pause=0.5)

    def enrol(self, host, **settings):
        place = {"ssh": host.connect_string, "lease_dir": str(host.lease_dir)}
        return self.call("upsert_server", name=host.name, **place, **settings)

    def _ask(self, tool, arguments):
        result = self.begin(tool, **arguments).result()
        (block,) = result.content
        self.heard.append(block.text)
        return result, json.loads(block.text)


@contextmanager
def session(user, env=None, launch=None, **settings):
    launch = launch or {"command": str(PROGRAMS / "gpupool"), "args": ["mcp"]}
    server = StdioServerParameters(**launch, env=user.env | (env or {}), cwd=user.home)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **settings)) as client:
        yield Agent(portal, client)
