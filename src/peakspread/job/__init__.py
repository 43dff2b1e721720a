"""One table being labeled. Every interface is a caller of `Job`."""

from peakspread.job.job import Job
from peakspread.job.settings import Method, Settings

__all__ = ["Job", "Method", "Settings"]
