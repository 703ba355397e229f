from threading import Event

import pytest

from stk_train.parallel import beside


def test_work_that_starts_at_once_runs_while_the_body_does():
    started, answered = Event(), Event()
    with beside(lambda: started.set() or answered.wait(30), at_once=True) as get:
        assert started.wait(30)
        answered.set()
        assert get()


def test_other_work_is_done_only_when_asked_for_and_only_once():
    calls = []
    with beside(lambda: calls.append(1) or 7, at_once=False) as get:
        assert not calls
        assert (get(), get(), calls) == (7, 7, [1])


def test_an_error_on_either_side_comes_through():
    with pytest.raises(ZeroDivisionError), beside(lambda: 1 / 0, at_once=True):
        pass
    released, finished = Event(), Event()
    with pytest.raises(KeyError), beside(lambda: released.wait(30) and finished.set(), at_once=True):
        raise KeyError
    released.set()
    assert finished.wait(30)
