"""Moses' normalisation, from the training text to a model folder."""

import json

import pytest
from commands import tc

import tc_fairseq
from tc_fairseq.errors import UserError


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("fr", "L’homme dit\xa0: «\xa0oui\xa0»…", "L&apos; homme dit : &quot; oui &quot; ..."),
        ("de", "„Ja“ – so\u200bist es\x7f", "&quot; Ja &quot; - so ist es"),
        ("en", "He didn’t say “no”.", "He didn &apos;t say &quot; no . &quot;"),
    ],
)
def test_only_the_option_normalises(language, line, tokens):
    assert tc("subwords", "tokenise", language, "--normalise", stdin=line) == [tokens]
    assert tc("subwords", "tokenise", language, stdin=line) != [tokens]


def test_a_folder_normalises_only_if_it_records_that(work, tmp_path):
    tc_fairseq.register()
    from fairseq.models import BaseFairseqModel

    options = [work.checkpoint("plain"), "--subwords", work / "spm"]
    with pytest.raises(UserError, match="Leave out --normalise"):
        tc("export", *options, "-o", tmp_path / "first", "--normalise")
    tc("export", *options, "-o", tmp_path / "first", "--moses", "--normalise")
    tc("export", tmp_path / "first", "-o", folder := tmp_path / "again")
    curly, straight = "old cat’s\u200bdog", "old cat's dog"

    def results():
        return tc_fairseq.load(folder).translate([curly, straight, "\ue000"], details=True)

    first, second, unprintable = results()
    assert first["hypotheses"][0]["score"] == pytest.approx(second["hypotheses"][0]["score"], abs=1e-5)
    assert first["hypotheses"][0]["text"] == second["hypotheses"][0]["text"]
    assert unprintable["hypotheses"][0]["text"] == ""
    assert BaseFairseqModel.from_pretrained(str(folder)).tokenize(curly) == "old cat &apos;s dog"

    settings = json.loads((folder / "config.json").read_text())
    del settings["normalise"]  # as release 0.3.0 wrote it
    (folder / "config.json").write_text(json.dumps(settings))
    assert "’" in "".join(tc_fairseq.load(folder).segment(curly))
