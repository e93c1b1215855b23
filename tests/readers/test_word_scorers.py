"""ITC with no NAT decoder, trained by us or taken from a token classifier."""

import json
import shutil

import pytest
import torch
import transformers
from commands import NAT, tc
from reader_toys import COLOURS, tokenizer, train_reader

import tc_fairseq
from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.checkpoints.folder import ModelFolder, located
from tc_fairseq.checkpoints.settings import ReaderSettings
from tc_fairseq.data.text_pairs import TextPairs
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.rows import Chunk, stacked
from tc_fairseq.networks.readers.tokenizer import Tokenizer
from tc_fairseq.pretrained.families import import_model

CLASSIFIER = "AutoModelForTokenClassification"


def chances(model, text):
    """Of each token of the text, and the row that was read."""
    network, pieces = model.network().eval(), model.spec.reading.tokenizer
    rows = stacked([pieces.row([Chunk(pieces.encode(text).ids, text=1)])], network.encoder.base.padding)
    fertility, _ = network.encoder.manner.fertility(network.encoder.base(rows))
    return fertility[0, 1:-1].sigmoid(), rows["ids"]


def edit_config(folder, **values):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.fixture(scope="module")
def scorer(encoder, sets, tmp_path_factory):
    work = tmp_path_factory.mktemp("scorer")
    options = ["--encoder", encoder(), "--nat-layers", 0, "--no-encoder-dropout"]
    train_reader(sets, "reader_compression", work / "checkpoints", *options, updates=50)
    tc("export", work / "checkpoints", "-o", work / "model")
    return work / "model"


def test_a_scorer_learns_what_to_keep_with_nothing_but_its_predictor(scorer):
    folder = ModelFolder.read(scorer, ReaderSettings)
    words = ["the", "old", "small", "tree", "red", "blue", "cat", "sees"]
    assert (chances(folder.model, " ".join(words))[0] > 0.5).tolist() == [word in COLOURS for word in words]
    added = {name.rpartition(".")[0] for name in folder.model.weights if not name.startswith("encoder.base.")}
    assert added == {"encoder.manner.fertility_predictor"}
    assert folder.settings.split_sentences is True


def test_a_scorer_fills_its_budget_with_the_neighbours_of_what_it_keeps(scorer):
    model, lines = tc_fairseq.load(scorer), ["the old small tree red blue cat sees a dog", ""]
    assert model.compress(lines, words=4) == ["red blue", ""]
    assert model.compress(lines, words=5, fill=True) == ["tree red blue cat sees", ""]


def test_a_folder_records_that_its_lines_held_several_sentences(encoder, tmp_path):
    (tmp_path / "reader_compression").mkdir()
    for split in ("train", "valid"):
        (tmp_path / f"reader_compression/{split}.src").write_text("The cat sees. A dog is there.\n" * 4)
        (tmp_path / f"reader_compression/{split}.tgt").write_text("The cat sees.\n" * 4)
    train_reader(tmp_path, "reader_compression", tmp_path / "checkpoints", "--encoder", encoder(), "--nat-layers", 0)
    tc("export", tmp_path / "checkpoints", "-o", tmp_path / "model")
    assert ReaderSettings.read(tmp_path / "model").split_sentences is False


def test_a_reader_needs_a_decoder_and_adds_one_to_a_scorer(scorer, sets, tmp_path):
    options = ["--manner", "itc", "--warm-start", scorer, "--lr", 1e-9]
    with pytest.raises(UserError, match="makes no backbone"):
        train_reader(sets, "entailment", tmp_path, *options, "--nat-layers", 0)
    train_reader(sets, "entailment", tmp_path, *options, *NAT)
    first, second = (Checkpoint(path).model().weights for path in (scorer, tmp_path / "checkpoint_last.pt"))
    torch.testing.assert_close({name: second[name] for name in first}, first)


@pytest.mark.parametrize("kind", ["bert", "albert", "roberta"])
def test_a_long_text_takes_several_rows_and_each_token_has_its_word_s_label(kind):
    pieces = Tokenizer(tokenizer(kind).backend_tokenizer.to_str())
    source, target = "the zebra sees a cat. " * 3 + "a red okapi is there", "red okapi"
    pairs = TextPairs([source, ""], [target, ""], pieces, longest=7, writes=False)
    rows = [pairs(index, 1) for index in range(len(pairs.sizes))]
    assert [token for row in rows for token in row.source] == pieces.encode(source).ids.tolist()
    kept = [token for row in rows for token, label in zip(row.source, row.kept, strict=True) if label]
    assert kept == pieces.encode(f"a {target}").ids[len(pieces.encode("a").ids) :].tolist()
    assert (pairs.cut, TextPairs([source], [target], pieces, longest=7, writes=True).cut) == (0, 1)


@pytest.mark.parametrize(
    ("kind", "labels", "keep"), [("bert", None, 1), ("roberta", None, 1), ("distilbert", ["KEEP", "DROP"], 0)]
)
def test_a_token_classifier_gives_the_probabilities_that_transformers_gives(encoder, tmp_path, kind, labels, keep):
    original = shutil.copytree(encoder(kind, head=CLASSIFIER), tmp_path / "original")
    if labels:
        edit_config(original, id2label=dict(enumerate(labels)))
    import_model(original).write(tmp_path / "model")
    folder = ModelFolder.read(tmp_path / "model", ReaderSettings)

    ours, ids = chances(folder.model, "a cat sees the red bird")
    theirs = getattr(transformers, CLASSIFIER).from_pretrained(original)(ids).logits.softmax(2)[0, 1:-1, keep]
    torch.testing.assert_close(ours, theirs)
    settings = folder.settings
    assert (settings.fill, settings.split_sentences, settings.keep_above, settings.ratio) == (True, False, 0.5, 0.6)
    assert folder.model.spec.config.max_seq_len == folder.model.spec.pretrained.positions
    assert located(tmp_path / "model") == str(tmp_path / "model")


@pytest.mark.parametrize(
    ("kind", "architecture", "labels", "reason"),
    [
        ("bert", "BertModel", [], "a bare BertModel"),
        ("xlm-roberta", "XLMRobertaModel", [], "a bare XLMRobertaModel"),
        ("bart", "BartModel", [], "never tuned"),
        ("bert", "BertForMaskedLM", [], "only pretrained"),
        ("bart", "BartForSequenceClassification", [], "a whole text one label"),
        ("bert", "BertForQuestionAnswering", [], "answers questions"),
        ("bert", "BertForTokenClassification", ["O", "B-PER", "I-PER"], r"3 labels \(O, B-PER, I-PER\)"),
        ("bert", "BertForTokenClassification", ["O", "TOXIC"], "not as kept or dropped"),
    ],
)
def test_a_model_that_cannot_compress_is_refused_by_its_config_alone(tmp_path, kind, architecture, labels, reason):
    config = {"model_type": kind, "architectures": [architecture], "id2label": dict(enumerate(labels))}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match=reason):
        import_model(tmp_path)
