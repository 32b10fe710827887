"""Finds missing waits, hazards and needless waits in finished code, and repairs them. See docs/checking.md."""

from acoviz.check.checking import check, fix
from acoviz.check.findings import Finding, LineEdit
from acoviz.check.report import Report

__all__ = ["Finding", "LineEdit", "Report", "check", "fix"]
