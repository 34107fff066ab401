"""Poisson regression and ten-class softmax on correlated columns, against glum and scikit-learn."""

from pathlib import Path

from race import Outcome, Race
from results import Results, Row
from tables import Table, generated

HEADING = ("Table", "Model", "thalweg", "Passes", "Best peer", "Its time", "Its gap", "Speed-up")
LIMIT = 60  # seconds for one run of a peer

# The likely winner comes first. glum has no softmax.
PEERS = {
    "poisson": ["scikit-learn newton-cholesky", "glum", "scikit-learn lbfgs"],
    "softmax": ["scikit-learn newton-cg", "scikit-learn lbfgs", "scikit-learn newton-cholesky"],
}


def cells(outcome: Outcome) -> Row:
    own, peer = outcome.own, outcome.peer
    own_cells = (f"{own.seconds:.3g} s", str(own.answer["passes"]))
    if peer is None:
        return (*own_cells, f"none within {LIMIT} s", "", "", "")
    name = peer.name if peer.close else f"{peer.name} (no peer reached the gap)"
    gap = f"{peer.objective / outcome.least - 1:.0e}"
    return (*own_cells, name, f"{peer.seconds:.3g} s", gap, f"{peer.seconds / own.seconds:.1f}×")


def run(build: Path, shrink: int) -> Results:
    table = Table("embedding", 200_000 // shrink, 512)
    with generated(table, build) as folder:
        return [
            (HEADING, (str(table), model, *cells(Race(build, folder, model, peers, LIMIT).run())))
            for model, peers in PEERS.items()
        ]
