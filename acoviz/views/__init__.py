"""Turns results into view models, and those into text, HTML, Graphviz or matplotlib.

Each name loads its module on first use, so that a text listing does not pay for the plotting libraries.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

# No module may share its name with a view: importing it would hide the view.
_HOMES = {
    "bit_fields": "word_fields",
    "bitsets": "hazard_timeline",
    "cfg": "flow_graph",
    "change_list": "change_stories",
    "change_story": "change_stories",
    "comparison_plot": "comparison_spread",
    "comparison_report": "comparison",
    "diff": "changes",
    "explanation_html": "explanation",
    "finding_card": "report_findings",
    "instruction_html": "explanation",
    "lane_picture": "dpp_lanes",
    "listing": "program_listing",
    "program_list": "programs",
    "repair_view": "report",
    "replay_view": "replays",
    "report_view": "report",
    "rule_card": "rule_entries",
    "rule_table": "rule_entries",
    "state_table": "state",
    "step_pair": "replays",
    "statistics_list_table": "statistics",
    "statistics_table": "statistics",
    "step_table": "step",
    "timeline": "wait_timeline",
    "verdict_view": "report",
    "verdicts_table": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
