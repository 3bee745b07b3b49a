"""Work in a project through real DSH.

DSH's own `bash` needs a sandbox, which not every machine has. So the commands go to a tool that answers as it does.
"""

import subprocess

from support.dsh import DshModel, Sandbox, SdkDsh
from support.mock_model import ToolCall

SHELL = """
ctx.tools.register({
  name: 'shell',
  description: 'Run a command.',
  parameters: { type: 'object', properties: { command: { type: 'string' } } },
  output: { schema: { type: 'string' }, render: (_arguments, text) => [{ type: 'text', text }] },
  execute: async ({ command }) =>
    command === 'make check' ? `error: no rule to make target in /tmp/${Math.random()}\\n[exit code: 2]` : 'OUTPUT',
})
"""
FAILING, WORKING = ToolCall("shell", {"command": "make check"}), ToolCall("shell", {"command": "tox -e lite"})


def test_a_command_that_worked_comes_back_in_the_next_conversation_and_with_the_same_error(tmp_path, release):
    with DshModel() as model:
        box = Sandbox(tmp_path, model, dsh=release)
        subprocess.run(["git", "init", "-q", box.workspace], check=True)
        box.agentlife("install")
        box.write("config.yaml", "model: {enabled: false}\n")
        with SdkDsh(box) as dsh:
            dsh.js(SHELL)
            writing = ToolCall("write", {"file_path": "a.txt", "content": "CONTENT"})
            first = dsh.say("run the tests", "first", [FAILING, WORKING, writing, "They pass."])
            assert "recall" in first.tools and not {"feel", "book_next", "life_days"} & set(first.tools)
            log = dsh.wait_for(lambda: box.read("log/*"), "the log")
            assert "failed: make check → error: no rule" in log and "changed: a.txt" in log
            assert "CONTENT" not in log and "OUTPUT" not in log

            assert "tox -e lite" in dsh.say("what time is it", "second", ["Noon."]).text

            dsh.say("please check", "third", [FAILING, FAILING, "I see."])
            before, after, last = model.steps("third")
            assert "tox -e lite" not in before.text
            assert after.text.count("tox -e lite") == last.text.count("tox -e lite") == 1
        assert box.faults() == []
