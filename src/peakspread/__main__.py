"""`python -m peakspread` is the `peakspread` command."""

import sys

from peakspread.cli.main import run_process

if __name__ == "__main__":
    sys.exit(run_process())
