"""Faults and probes that are planted in a command's process before it starts."""

import errno
import os
import signal
import sys
import threading
import time

import huggingface_hub.constants
import numpy as np
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from stk_train.corpus import prepare
from stk_train.encoder.forward import Encoder
from stk_train.pipeline.analysis import Analysis
from stk_train.pipeline.judging import Judge
from stk_train.run.folder import RunFolder
from stk_train.scoring.protocol import Protocol
from stk_train.scoring.selection import HeldBackScores
from stk_train.training import losses
from tests.support.command import KILL


def after_update(number, act):
    updates = []

    def count(optimizer, *_):
        updates.append(None)
        if len(updates) == number:
            act(optimizer.param_groups[0]["params"])

    register_optimizer_step_post_hook(count)


def _die(*_):
    os.kill(os.getpid(), KILL)


def kill_in_step(number):
    after_update(number, _die)


def interrupt_in_step(number):
    # A shell starts background jobs with this signal ignored, and a terminal does not.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    after_update(number, lambda _: signal.raise_signal(signal.SIGINT))


def fill_weights_in_step(number, value):
    after_update(number, lambda weights: [weight.data.fill_(value) for weight in weights])


def kill_while_saving_state(number):
    save, calls = torch.save, []

    def save_or_die(state, file):
        calls.append(None)
        if len(calls) == number:
            file.write(b"half a checkpoint")
            file.flush()
            _die()
        save(state, file)

    torch.save = save_or_die


def kill_before_the_result():
    RunFolder.finish = _die


def _at_each_moment(act):
    """A moment is a training step, or the opening, renaming or removal of something in the folder `run`."""
    run = os.path.realpath("run")

    def watch(event, arguments):
        if event in ("open", "os.rename", "os.remove", "os.mkdir", "shutil.rmtree") and run in str(arguments[0]):
            act()

    sys.addaudithook(watch)
    register_optimizer_step_pre_hook(lambda *_: act())


def print_moments():
    _at_each_moment(lambda: print("<moment>"))


def kill_after_moment(number, seconds):
    moments = []

    def count():
        moments.append(None)
        if len(moments) == number:
            threading.Timer(seconds, _die).start()

    _at_each_moment(count)


def fill_disk_in_step(number):
    """The weights' writer fails as safetensors does: with an error of its own, and no file left behind."""

    def fail(*_, **__):
        raise RuntimeError(f"Error while serializing: I/O error: {os.strerror(errno.ENOSPC)} (os error 28)")

    after_update(number, lambda _: setattr(Encoder, "save", fail))


def prepare_other_texts():
    extract = prepare.extract_fields

    def extract_differently(*arguments):
        prepared, *rest = extract(*arguments)
        return prepared | {"text": [text.replace("water", "") for text in prepared["text"]]}, *rest

    prepare.extract_fields = extract_differently


def let_step_win(step):
    """Scripts the criterion, so that a test does not depend on whether tuning helps a random model."""
    score = Analysis.score_sample
    judge, steps = Judge.judge, []

    def note_step(self, history, judged_step, *arguments):
        steps.append(judged_step)
        return judge(self, history, judged_step, *arguments)

    def favour(*arguments):
        scores, held_back, partitions = score(*arguments)
        wins = steps[-1] == step
        scripted = {"grouping": np.add(held_back.grouping, wins).tolist(), "search": [wins] * len(held_back.search)}
        return scores, HeldBackScores(**scripted), partitions

    Judge.judge, Analysis.score_sample = note_step, favour


def save_first_gradient(path):
    def save(optimizer, *_):
        if os.environ.get("RANK", "0") == "0" and not path.exists():
            torch.save(torch.cat([weight.grad.ravel() for weight in optimizer.param_groups[0]["params"]]), path)

    register_optimizer_step_pre_hook(save)


def print_views():
    loss = losses.info_nce

    def watch(anchors, positives, temperature):
        print(f"equal views: {int(torch.isclose(anchors, positives).all(dim=1).sum())}")
        print(f"repeated texts: {len(anchors) - len(anchors.detach().round(decimals=4).unique(dim=0))}")
        return loss(anchors, positives, temperature)

    losses.info_nce = watch


def fail_in_evaluation():
    def fail(*_):
        raise RuntimeError("planted fault")

    Protocol.score = fail


def delay_process(rank):
    if os.environ["RANK"] == rank:
        time.sleep(3)


def forbid_network():
    def refuse(event, arguments):
        address = arguments[1] if event == "socket.connect" else None
        if event == "socket.getaddrinfo" or (isinstance(address, tuple) and address[0] != "127.0.0.1"):
            print(f"NETWORK USED: {arguments}", flush=True)
            raise OSError("no network")

    sys.addaudithook(refuse)


def forget_wandb_mode():
    del os.environ["WANDB_MODE"]


def forget_token():
    huggingface_hub.constants.HF_TOKEN_PATH = "no-token"
    for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
        os.environ.pop(name, None)
