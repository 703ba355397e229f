import io

from stk_train import console


def test_a_terminal_gets_a_bar_with_the_time_left(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdout", terminal)
    with console.progress("Training", 4, "step") as bar:
        bar.update()
        bar.refresh()
    assert "\rTraining:  25%" in terminal.getvalue()
    assert "1/4 [00:00<" in terminal.getvalue()


def test_a_log_gets_whole_lines(monkeypatch, capsys):
    monkeypatch.setattr(console, "_LOG_EVERY_SECONDS", 0)
    with console.progress("Training", 4, "step") as bar:
        bar.update()
        console.say("Step 1")
    progress, message, end = capsys.readouterr().out.split("\n")
    assert progress.startswith("Training:  25%")
    assert (message, end) == ("Step 1", "")
