"""The result of a labeling as one self-contained HTML page."""

from peakspread.report.page import write_report
from peakspread.report.record import LISTED_ROWS, Accuracy, Report, Row, Sample, count_confidence

__all__ = ["LISTED_ROWS", "Accuracy", "Report", "Row", "Sample", "count_confidence", "write_report"]
