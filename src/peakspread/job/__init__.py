"""One table being labeled. Every interface is a caller of `Job`."""

from peakspread.job.base import BaseJob
from peakspread.job.job import Job
from peakspread.job.settings import Settings

__all__ = ["BaseJob", "Job", "Settings"]
