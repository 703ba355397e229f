"""Faults for runs on two nodes. As a program, it is `stk` that stalls at a moment: training or scoring."""

import os
import sys
import time
from pathlib import Path

from stk_train.cli import main
from stk_train.pipeline import assigning, newcomers
from stk_train.scoring.protocol import Protocol
from tests.support import hooks
from tests.support.command import KILL

STALLED = "stalled"


def work_apart():
    """Each node gets a working folder of its own."""
    Path(os.environ["RANK"]).mkdir(exist_ok=True)
    os.chdir(os.environ["RANK"])


def assign_in_small_blocks(fatal_row=None):
    """The second node is killed in the block that starts at `fatal_row`."""
    work_apart()
    embed = newcomers.Newcomers.embed

    def embed_or_die(self, rows):
        if rows[0] == fatal_row and os.environ["RANK"] == "1":
            os.kill(os.getpid(), KILL)
        return embed(self, rows)

    assigning._BLOCK, newcomers.Newcomers.embed = 16, embed_or_die


def _stall(*_, **__):
    Path(STALLED).touch()
    time.sleep(600)


def die_in_scoring(rank):
    """The process `rank` is killed while the main one is in a scoring that takes ten minutes."""
    Path(f"{os.environ['RANK']}.pid").write_text(str(os.getpid()))

    def score(*_, **__):
        os.kill(int(Path(f"{rank}.pid").read_text()), KILL)
        _stall()

    Protocol.score = score


if __name__ == "__main__":
    moment, *arguments = sys.argv[1:]
    if os.environ["RANK"] == "0":
        hooks.after_update(5, _stall if moment == "training" else lambda _: setattr(Protocol, "score", _stall))
    main(arguments)
