"""Finds missing waits, hazards and needless waits in finished code, and repairs them.

See docs/checking.md, docs/reports.md and docs/fixing.md.
"""

from acoviz.checker.api import check
from acoviz.checker.reports.findings import Finding, LineEdit
from acoviz.checker.reports.groups import Group
from acoviz.checker.reports.report import Repair, Report, Verdict
from acoviz.checker.reports.verdicts import Verdicts

__all__ = ["Finding", "Group", "LineEdit", "Repair", "Report", "Verdict", "Verdicts", "check"]
