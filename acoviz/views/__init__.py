"""Turns results into view models, and those into text, HTML, Graphviz or matplotlib.

Each name loads its module on first use, so that a text listing does not pay for the plotting libraries.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

# No module may share its name with a view: importing it would hide the view.
_HOMES = {
    "bit_fields": "code.word_fields",
    "bitsets": "charts.state_timeline",
    "cfg": "charts.flow_graph",
    "change_list": "reports.change_stories",
    "change_story": "reports.change_stories",
    "checked_reasons": "code.checked",
    "comparison_plot": "reports.comparison_spread",
    "comparison_report": "reports.comparison",
    "demand_plot": "charts.register_demand",
    "decision_table": "reports.replays",
    "diff": "code.changes",
    "explanation_html": "code.explanation",
    "finding_card": "reports.report_findings",
    "group_view": "reports.report",
    "instruction_html": "code.explanation",
    "journey_table": "reports.journey",
    "lane_picture": "charts.dpp_lanes",
    "leaderboard_plot": "stalls.leaderboard",
    "leaderboard_table": "stalls.leaderboard",
    "listing": "code.program_listing",
    "moves": "charts.block_moves",
    "program_list": "code.programs",
    "repair_view": "reports.report",
    "replay_view": "reports.replays",
    "report_view": "reports.report",
    "rule_card": "reports.rule_entries",
    "rule_table": "reports.rule_entries",
    "source_view": "code.source_lines",
    "stall_advice": "stalls.ranking",
    "stall_comparison": "stalls.comparison",
    "stall_report": "stalls.ranking",
    "stall_timeline": "stalls.timeline",
    "state_table": "code.state",
    "step_pair": "reports.replays",
    "statistics_list_table": "reports.statistics",
    "statistics_table": "reports.statistics",
    "step_table": "code.step",
    "timeline": "charts.wait_timeline",
    "verdict_view": "reports.report",
    "verdicts_table": "reports.report",
    "waits_diff": "reports.comparison_waits",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
