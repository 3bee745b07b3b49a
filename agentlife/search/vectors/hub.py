"""Finding an embedding model on this machine, and fetching one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.text.ids import derived_id

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
DEFAULT_MODEL, DEFAULT_MEGABYTES = "minishlab/potion-multilingual-128M", 531


def locate(name: str) -> Path | None:
    """Return the model's folder, if it is on this machine."""
    folder = Path(os.path.expanduser(name))
    if folder.is_dir():
        return folder
    if not HUB_NAME.fullmatch(name):
        return None
    from huggingface_hub.constants import HF_HUB_CACHE  # noqa: PLC0415 (slow to load)

    cached = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError):
        folder = cached / "snapshots" / (cached / "refs" / "main").read_text().strip()
        # An interrupted download lacks one of the large files.
        has_tokenizer = is_encoder(folder) or any(folder.rglob("tokenizer.json"))
        return folder if _weights(folder) and has_tokenizer else None
    return None


def _weights(folder: Path) -> list[Path]:
    return sorted(
        file for pattern in ("*.safetensors", "0_*/*.safetensors", "*.bin") for file in folder.glob(pattern)
    )


def is_encoder(folder: Path) -> bool:
    """Return whether the model is a transformer rather than a table of vectors."""
    config = folder / "config.json"
    return config.exists() and re.search(rb'"(num_hidden_|n_|num_)layers"', config.read_bytes()) is not None


def download_megabytes(name: str) -> int | None:
    """Return the size of a model's download, if the hub tells it. For the default model, nobody is asked."""
    if name == DEFAULT_MODEL:
        return DEFAULT_MEGABYTES
    with _hub_errors(name):
        size = sum(_needed_files(name).values())
    return max(1, round(size / 1e6)) if size else None


def fetch_model(name: str) -> Path:
    """Download a model from Hugging Face, or from the mirror in $HF_ENDPOINT, with a progress bar."""
    from huggingface_hub import constants, snapshot_download  # noqa: PLC0415 (slow to load)

    if os.environ.get("HF_ENDPOINT"):
        # Xet fetches large files from Hugging Face's own servers, whatever the mirror.
        constants.HF_HUB_DISABLE_XET = True
    with _hub_errors(name):
        return Path(snapshot_download(name, allow_patterns=list(_needed_files(name))))


def _needed_files(name: str) -> dict[str, int]:
    """Return the size of each file of the model, without its copies in other formats."""
    from huggingface_hub import HfApi  # noqa: PLC0415 (slow to load)

    # Where the hub is blocked, connections hang, and the download would try for minutes.
    files = HfApi().model_info(name, timeout=5, files_metadata=True).siblings or []
    weights = ".safetensors" if any(file.rfilename.endswith(".safetensors") for file in files) else ".bin"
    return {
        file.rfilename: file.size or 0
        for file in files
        if file.rfilename.endswith((".json", ".txt", ".model", weights))
        and not file.rfilename.startswith(("onnx", "openvino"))
    }


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    """Refuse a name that the hub cannot have, and turn any failure to reach the hub into an `AgentlifeError`."""
    if not HUB_NAME.fullmatch(name):
        raise AgentlifeError("search.model.no_folder", name=name)
    try:
        yield
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        key = "mirror_failed" if os.environ.get("HF_ENDPOINT") else "unreachable"
        raise AgentlifeError(f"search.model.{key}", name=name, cause=first_line(error)) from error


def first_line(error: BaseException) -> str:
    """Return the start of an error's message, or its type if it has none."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:160]


def model_id(folder: Path) -> str:
    """Return an id that changes when the model's folder or its weights do."""
    stats = [(file.stat().st_size, file.stat().st_mtime_ns) for file in _weights(folder)]
    return derived_id(folder.resolve(), stats)
