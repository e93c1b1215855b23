import json
import re
import sys
import time

from tc_fairseq.cli import progress


def test_work_is_reported_before_its_results_come_in_order(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    done, log = [7], []  # from earlier work

    def slow():
        done.append(9)
        for _ in range(2000):
            time.sleep(0.01)
            log.append(capsys.readouterr().err)
            if "left\n" in "".join(log):
                break
        yield from "abcd"

    assert list(progress.reported(slow(), "did", "fast", total=4, ready=lambda: done[-1])) == list("abcd")
    assert re.fullmatch(r"did 2 of 4 lines, [\d,.]+ a second, 0:00:\d\d left\n", "".join(log))
    assert re.search(r"did 4 lines in [\d.]+ s \(fast\)\n", capsys.readouterr().err)


def test_a_terminal_gets_a_bar_and_standard_output_only_the_results(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_FRAMES", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    log = []
    for item in progress.reported("ab", "[did]", "fast", total=2):
        print(item)
        for _ in range(2000):
            log.append(capsys.readouterr())
            if any("[did] 1 of 2 lines" in each.err for each in log):
                break
            time.sleep(0.01)
    assert "".join(each.out for each in log) == "a\nb\n"
    assert re.search(r"━.*\[did\] 1 of 2 lines", "".join(each.err for each in log))


def test_each_run_adds_its_figures_to_the_named_file(monkeypatch, tmp_path):
    monkeypatch.setenv("TC_FAIRSEQ_FIGURES", str(tmp_path / "figures"))
    for text in ("abc", "d"):
        list(progress.reported(text, "did", "fast", figures=lambda: {"cap_hits": 1}))
    records = list(map(json.loads, (tmp_path / "figures").read_text().splitlines()))
    assert [(each["count"], each["cap_hits"], each["seconds"] > 0) for each in records] == [(3, 1, True), (1, 1, True)]
