"""Faults and probes that are planted in a command's process before it starts."""

import os
import signal
import sys
import time

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from stk_train.evaluation.protocol import Protocol
from stk_train.runs import RunFolder
from stk_train.training import losses


def _after_update(number, act):
    updates = []

    def count(optimizer, *_):
        updates.append(None)
        if len(updates) == number:
            act(optimizer.param_groups[0]["params"])

    register_optimizer_step_post_hook(count)


def _die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def kill_in_step(number):
    _after_update(number, _die)


def interrupt_in_step(number):
    _after_update(number, lambda _: signal.raise_signal(signal.SIGINT))


def fill_weights_in_step(number, value):
    _after_update(number, lambda weights: [weight.data.fill_(value) for weight in weights])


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
