"""`peakspread audit`: write random rows, whose labels will measure the accuracy."""

from argparse import Namespace

from peakspread.cli.commands import suggest


def run(options: Namespace) -> None:
    suggest.run(options, audit=True)
