"""What a host needs besides `Agent`: wording, text and time helpers, folders, and careful writing of its own files.

Nothing here reads or changes a home.
"""

from agentlife.errors import where_raised
from agentlife.memory.off_record.host_text import without_host_text
from agentlife.memory.talk.steps import Step, short_step
from agentlife.results.wording import (
    also_gone,
    masked_note,
    purge_note,
    remembered_note,
    restore_hints,
    tidy_note,
    worded,
)
from agentlife.store.config.edit import as_typed
from agentlife.store.files import read_bytes as read_file
from agentlife.store.files import swap as swap_file
from agentlife.store.files import write as write_file
from agentlife.store.local_files import JsonFile
from agentlife.system.background import start_module
from agentlife.system.clock import Clock, find_day, parse_time, system_clock
from agentlife.system.folders import chosen_home_file, dsh_folder, find_home, make_private, state_folder
from agentlife.system.host import Answer, Question, WebResult
from agentlife.text.dates import find_dates
from agentlife.text.ids import derived_id
from agentlife.text.language import CODES, Language, system_language
from agentlife.text.strings import clip, fold, one_line, well_formed

__all__ = [
    "CODES",
    "Answer",
    "Clock",
    "JsonFile",
    "Language",
    "Question",
    "Step",
    "WebResult",
    "also_gone",
    "as_typed",
    "chosen_home_file",
    "clip",
    "derived_id",
    "dsh_folder",
    "find_dates",
    "find_day",
    "find_home",
    "fold",
    "importer_help",
    "make_private",
    "masked_note",
    "one_line",
    "parse_time",
    "purge_note",
    "read_file",
    "remembered_note",
    "restore_hints",
    "short_step",
    "start_module",
    "state_folder",
    "swap_file",
    "system_clock",
    "system_language",
    "tidy_note",
    "well_formed",
    "where_raised",
    "without_host_text",
    "worded",
    "write_file",
]


def importer_help() -> dict[str, str]:
    """Return the name of each importer, with the help of its command."""
    # Imported here, since the readers bring in sqlite3 and zstandard.
    from agentlife.importers.registry import IMPORTERS  # noqa: PLC0415

    return {name: importer.help for name, importer in IMPORTERS.items()}
