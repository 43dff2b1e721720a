"""`python -m peakspread` is the `peakspread` command."""

import sys

from peakspread.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
