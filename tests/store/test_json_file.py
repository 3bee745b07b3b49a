from pathlib import Path

import pytest

from agentlife.hosting import JsonFile


def test_a_file_that_could_not_be_read_is_not_written_over(tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError(13, "held open by another program")

    queue = JsonFile(tmp_path / "queue.json", list[str])
    queue.write(["waiting"])
    with monkeypatch.context() as held, pytest.raises(PermissionError):
        held.setattr(Path, "read_bytes", refuse)
        queue.write([*queue.read(), "new"])
    assert queue.read() == ["waiting"]
