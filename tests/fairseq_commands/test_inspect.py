"""The page of `tc-fairseq inspect` shows what the model really did."""

from html.parser import HTMLParser

import pytest
import torch
from commands import tc, train

from tc_fairseq.errors import UserError
from tc_fairseq.inference.inspection import inspect
from tc_fairseq.inference.model import Model

LINE = "old cat tiny elephant red fox wonderful hen"


@pytest.mark.parametrize(
    ("system", "maps"),
    [("compressor", 1), ("itc_compressor", 0), ("plain", 1), ("bbf", 3), ("itc", 3), ("etc_joint", 3)],
)
def test_the_view_has_the_models_output_and_attention(work, system, maps):
    model = Model(work.model(system))
    views = ((line, inspect(model, line)) for line in [LINE, *work.lines("train.en")] if line)
    line, view = next(found for found in views if found[1].backbone != [])  # a toy compressor may finish no word
    assert [" ".join(view.output)] == (model.compress if "compressor" in system else model.translate)([line])
    assert len(view.maps) == maps
    assert (view.fertility is not None, view.gate is not None) == ("itc" in system, maps == 3)
    assert all(0 < sum(row) <= 1.0001 for attention in view.maps for row in attention.shares)
    assert (view.kept is None) == (system == "plain")


def test_an_empty_compression_shows_no_fusion(work):
    view = inspect(Model(work.model("bbf")), LINE, "")
    assert [attention.title for attention in view.maps] == ["The decoder reads the source"] and view.gate is None


def test_kept_words_are_those_that_itc_keeps(work):
    model = Model(work.model("itc_compressor"))
    view = inspect(model, LINE)
    kept = [(value, word) for word, value, flag in zip(view.source, view.fertility, view.kept, strict=True) if flag]
    assert [" ".join(word for _, word in kept)] == model.compress([LINE], kept_words=True)
    assert max(kept)[0] == max(view.fertility)


def test_the_gate_is_the_backbones_share(work, tmp_path):
    train(work / "translation", "transformer_bdf_small", tmp_path, "--share-memory-attention", updates=1)
    state = torch.load(tmp_path / "checkpoint_last.pt")
    state["model"]["network.decoder.stack.layers.0.gate.project.bias"].fill_(
        -30
    )  # Eq. 20 then takes the backbone alone
    torch.save(state, tmp_path / "checkpoint_last.pt")
    tc("export", tmp_path, "-o", tmp_path / "model", "--subwords", work / "spm")
    view = inspect(Model(tmp_path / "model"), LINE, "cat FOX")
    assert view.gate == pytest.approx([1] * len(view.output))
    assert [attention.columns for attention in view.maps] == [LINE.split(), ["cat", "FOX"]]
    assert view.kept == [word in ("cat", "fox") for word in LINE.split()]


def test_users_text_stays_text_and_the_page_needs_nothing_else(work):
    hostile = '<script>alert(1)</script> "><img/src=x> {{7*7}} &amp;'
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed("\n".join(tc("inspect", work.model("itc"), stdin=f"{hostile}\n\n{LINE}\n")))
    assert set(hostile.split()) <= set(texts)
    assert "table" in tags and not tags & {"script", "img", "link", "src", "href"}


@pytest.mark.parametrize(
    ("text", "message"), [("cat\n" * 51, "up to 50 lines"), ("cat " * 300, "may have 200 subwords")]
)
def test_too_much_to_look_at_is_refused(work, text, message):
    with pytest.raises(UserError, match=message):
        tc("inspect", work.model("plain"), stdin=text)
