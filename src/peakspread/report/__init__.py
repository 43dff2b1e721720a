"""The result of a labeling as one self-contained HTML page, and the parts that the labeling page shares."""

from peakspread.report.page import write_report

__all__ = ["write_report"]
