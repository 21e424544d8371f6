"""A fast behavior-tree engine that runs BehaviorTree.CPP's XML.

>>> import tickwood
>>> nodes = tickwood.Registry()
>>> @nodes.action
... def count(log, to: int = 3):
...     for number in range(to):
...         log.append(number)
...         yield
>>> log = []
>>> tickwood.Runner(nodes.parse('<Count to="2"/>').instance(log), period=0).run(), log
(SUCCESS, [0, 1])
"""

from . import build
from ._analysis import Finding, Survey, Verdict, Witness, check, compare, simulate, survey, verify
from ._core import Instance, Project, Publisher, Recorder, Tree, __version__
from ._errors import BusyError, EntryError, Error, Failure, InconclusiveError, LoadError, SnapshotError, TickError
from ._leaves import Action, Call, InOut, Input, Output
from ._registry import Registry
from ._runner import Runner, Statistics
from ._status import FAILURE, IDLE, RUNNING, SKIPPED, SUCCESS, Status
from ._storage import storable

__all__ = [
    "FAILURE",
    "IDLE",
    "RUNNING",
    "SKIPPED",
    "SUCCESS",
    "Action",
    "BusyError",
    "Call",
    "EntryError",
    "Error",
    "Failure",
    "Finding",
    "InOut",
    "InconclusiveError",
    "Input",
    "Instance",
    "LoadError",
    "Output",
    "Project",
    "Publisher",
    "Recorder",
    "Registry",
    "Runner",
    "SnapshotError",
    "Statistics",
    "Status",
    "Survey",
    "TickError",
    "Tree",
    "Verdict",
    "Witness",
    "__version__",
    "build",
    "check",
    "compare",
    "simulate",
    "storable",
    "survey",
    "verify",
]
