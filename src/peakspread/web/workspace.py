"""One table being labeled in the page: its steps are saved at once, and the model follows behind."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from peakspread.assessment import Interval
from peakspread.errors import InputError
from peakspread.job import Job, Settings
from peakspread.labels.labels import Labels, check_class_count
from peakspread.labels.ledger import Ledger
from peakspread.labels.overlay import Overlay
from peakspread.labels.store import Entry, StoreError
from peakspread.report.cards import Display
from peakspread.web.questions import Questions, prepare_questions

_LOOK_ELSEWHERE_SECONDS = 1.0  # how often to look for the steps of another server on the same store


class State(NamedTuple):
    """What the saved steps come to."""

    version: int
    entries: list[Entry]
    overlay: Overlay


class Model(NamedTuple):
    """What was learned from one state."""

    version: int
    job: Job
    questions: Questions
    failure: Exception | None = None  # why `job` is that of an earlier state


class Workspace:
    """`state` and `model` are replaced whole, so any thread may read them."""

    def __init__(self, settings: Settings, given: Labels, ledger: Ledger) -> None:
        """The steps in the `ledger` are laid over the `given` labels of its table."""
        self.ledger = ledger
        self._settings = settings
        self._given = given.within(settings.classes) if settings.classes else given
        self._changed = threading.Condition()
        self.state = self._read(0)
        self.state.overlay.refuse_two_cases()
        keyed = ledger.keyed
        job = Job(keyed.table, self._settings_for(self.state), self.state.overlay.labels, n_rows=keyed.n_rows)
        self.display = Display(job)
        self.model = Model(0, job, prepare_questions(job, self.display, self.state.overlay))
        self.accuracy: Interval | None = None

    def record(self, entries: Sequence[Entry]) -> None:
        """Commit a step. This never waits for the model."""
        rows = np.array([entry.row for entry in entries if entry.row is not None], np.int64)
        with self._changed:
            names = {*self.state.overlay.names, *(entry.label for entry in entries)}
            check_class_count(len(names - {None, entries[0].former}))
            self.ledger.add(entries, self.model.job.cells(rows))
            self._advance()

    def undo(self, step: str) -> None:
        with self._changed:
            self.ledger.store.undo(step)
            self._advance()

    def current_job(self) -> Job:
        """The job, once it has learned from every step that is saved by now."""
        with self._changed:
            version = self.state.version
            self._changed.wait_for(lambda: self.model.version >= version)
            model = self.model
        if isinstance(model.failure, InputError):
            raise InputError(str(model.failure), *model.failure.options)
        if model.failure:
            raise RuntimeError("Refitting failed.") from model.failure
        return model.job

    def keep_up(self) -> None:
        """Refit whenever the labels change, for ever. Steps that come during a refit share the next one."""
        while True:
            if self.model.version == self.state.version and not self.model.failure:
                self._assess()
            with self._changed:
                while self.model.version == self.state.version:
                    self._changed.wait(_LOOK_ELSEWHERE_SECONDS)
                    with suppress(InputError, OSError):  # the next step will tell the user
                        if self.ledger.store.revision() != self._revision:
                            self._advance()
            model = self._refit(self.state)
            with self._changed:
                self.model = model
                self._changed.notify_all()

    def _advance(self) -> None:
        self.state = self._read(self.state.version + 1)
        self._changed.notify_all()

    def _read(self, version: int) -> State:
        revision = self.ledger.store.revision()
        entries = self.ledger.entries()
        self._revision = revision  # only now, so that a read that fails is tried again
        return State(version, entries, Overlay(entries, self._given))

    def _settings_for(self, state: State) -> Settings:
        return self._settings._replace(classes=state.overlay.listed(self._settings.classes))

    def _refit(self, state: State) -> Model:
        settings = self._settings_for(state)
        quiet_machine = settings.machine._replace(progress=False)
        try:
            job = self.model.job.relabel(state.overlay.labels, settings._replace(machine=quiet_machine))
            return Model(state.version, job, prepare_questions(job, self.display, state.overlay))
        except Exception as error:  # labels are still saved, and an undo may mend it
            if not isinstance(error, InputError):
                logging.getLogger("peakspread").exception("Refitting failed.")
            return self.model._replace(version=state.version, failure=error)

    def _assess(self) -> None:
        job = self.model.job
        accuracy = None
        try:
            with job.settings.machine.running():
                accuracy = job.fit.assessment.accuracy if job.fit and job.fit.assessment.kind else None
        except Exception:  # labeling can go on without an estimate
            logging.getLogger("peakspread").exception("Estimating the accuracy failed.")
        self.accuracy = accuracy
        if accuracy:
            with suppress(StoreError):  # the curve can do without a point
                self.ledger.store.note_estimate(len(job.labels.rows), accuracy)
