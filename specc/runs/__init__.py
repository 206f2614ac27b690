"""Run folders and their records."""

from specc.runs.atomic import remove_drafts, replacing, write_json, write_text
from specc.runs.differences import Change, changes
from specc.runs.folder import OWN_FILES, Run, damaged, find_runs, is_run, open_run, read_json
from specc.runs.record import FORMAT, Record
from specc.runs.scores import aligned, scores_in_line, shown
from specc.runs.tables import Table
from specc.runs.writing import ROOT, check_vacant, numbered_folder, writing

__all__ = [
    "FORMAT",
    "OWN_FILES",
    "ROOT",
    "Change",
    "Record",
    "Run",
    "Table",
    "aligned",
    "changes",
    "check_vacant",
    "damaged",
    "find_runs",
    "is_run",
    "numbered_folder",
    "open_run",
    "read_json",
    "remove_drafts",
    "replacing",
    "scores_in_line",
    "shown",
    "write_json",
    "write_text",
    "writing",
]
