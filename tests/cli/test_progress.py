import re
import time

from tc_fairseq.cli import progress


def test_work_is_reported_before_its_results_come_in_order(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REPORTS", 0.01)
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
