"""An imported BART computes what transformers and fairseq compute."""

import csv
import json
import shutil
import socket
from argparse import Namespace
from itertools import islice

import pytest
import torch
from commands import tc
from hypothesis import given
from hypothesis import strategies as st
from toys import close, left_padded, previous
from transformers import AutoTokenizer, BartForConditionalGeneration

import tc_fairseq
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.model import Model
from tc_fairseq.networks import generation
from tc_fairseq.nn.batches import padded
from tc_fairseq.pretrained.bart import read_bart
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.length import budget
from tc_fairseq.text.sentences import split_sentences
from tc_fairseq.text.subwords import byte_level_symbols
from tc_fairseq.text.trimming import opening

LINES = ["The old cat sees a red dog, and the tiny fox runs.", "A hen in Zürich met an elephant 🐘 today.", "Hens run."]
CNN = "facebook/bart-large-cnn"

pytestmark = pytest.mark.usefixtures("no_grad")


def our_logits(contents, lines, targets, pad=padded):
    sources, wanted = (
        [contents.model.spec.source.encode(contents.subwords.encode(x)) for x in xs] for xs in (lines, targets)
    )
    network = contents.model.network().eval()
    logits = network.decoder.output(network(pad(sources), previous(wanted)))
    return [row[: len(target) + 1] for row, target in zip(logits, wanted, strict=True)]


def their_logits(model, tokenizer, line, target):
    return model(**tokenizer(line, text_target=target, return_tensors="pt")).logits[0, 1:]  # after the forced BOS


@pytest.fixture(scope="module")
def theirs(tiny_bart):
    return BartForConditionalGeneration.from_pretrained(tiny_bart).eval(), AutoTokenizer.from_pretrained(tiny_bart)


@pytest.fixture(scope="module")
def ours(tiny_bart):
    return Model(tiny_bart)


@pytest.mark.parametrize("pad", [padded, left_padded])
def test_logits_are_transformers(tiny_bart, theirs, pad):
    for line, target, logits in zip(
        LINES, LINES[::-1], our_logits(read_bart(tiny_bart), LINES, LINES[::-1], pad), strict=True
    ):
        close(logits, their_logits(*theirs, line, target))


def test_greedy_search_follows_the_generation_settings(tiny_bart, theirs, monkeypatch):
    (model, tokenizer), contents = theirs, read_bart(tiny_bart)
    monkeypatch.setattr(generation, "finished", lambda network, found, *_: found)  # random pieces make no words
    options = SearchOptions(beam=1, **contents.settings.search)
    for line in LINES[:2]:
        source = tokenizer(line, return_tensors="pt").input_ids
        ((best,),) = generation.compress([contents.model.network().eval()], source[:, 1:], 1.0, options)
        assert best.tokens == model.generate(source, num_beams=1, early_stopping=False)[0, 2:-1].tolist()


def test_the_forced_bos_counts_towards_a_repeated_ngram(tiny_bart, monkeypatch):
    network = read_bart(tiny_bart).model.network()
    monkeypatch.setattr(generation, "finished", lambda network, found, *_: found)  # random pieces make no words
    network.decoder.output.register_forward_hook(lambda _, x, logits: logits.index_fill(1, torch.tensor(0), 99))
    options = SearchOptions(beam=1, as_translation=True, no_repeat_ngram=3)
    ((best,),) = generation.compress([network.eval()], padded([range(9, 19)]), 1.0, options)
    assert best.tokens[:2] == [0, 0] and best.tokens[2] != 0


def test_a_folder_with_only_tokenizer_json_and_old_weights_is_the_same(tiny_bart, theirs, tmp_path):
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copy(tiny_bart / name, tmp_path)
    torch.save(theirs[0].state_dict(), tmp_path / "pytorch_model.bin")
    close(our_logits(read_bart(tmp_path), LINES, LINES), our_logits(read_bart(tiny_bart), LINES, LINES))


@pytest.mark.parametrize("command", ["import-bart", "import-compressor"])
def test_the_imported_folder_compresses_as_the_original(tiny_bart, tmp_path, command):
    tc(command, tiny_bart, "-o", tmp_path / "bart")
    text = "\n".join([*LINES, ""]) + "\n"
    written = tc("compress", tmp_path / "bart", "--ratio", 1, stdin=text)
    assert written == tc("compress", tiny_bart, "--ratio", 1, stdin=text)
    assert any(written) and written[-1] == ""


def test_a_fairseq_bart_gives_fairseqs_logits(tiny_bart, tmp_path):
    tc_fairseq.register()
    from fairseq.data import Dictionary
    from fairseq.models.bart import BARTModel, bart_base_architecture

    shutil.copy(tiny_bart / "merges.txt", tmp_path / "vocab.bpe")
    pieces = byte_level_symbols((tmp_path / "vocab.bpe").read_bytes())
    (tmp_path / "dict.txt").write_text("".join(f"{number} 1\n" for number in reversed(range(len(pieces)))))
    dictionary = Dictionary.load(str(tmp_path / "dict.txt"))
    dictionary.add_symbol("<mask>")
    shape = {"encoder_embed_dim": 16, "encoder_ffn_embed_dim": 24, "encoder_layers": 1, "decoder_layers": 1}
    args = Namespace(arch="bart_base", encoder_attention_heads=2, decoder_attention_heads=2, **shape)
    bart_base_architecture(args)
    model = BARTModel.build_model(args, Namespace(source_dictionary=dictionary, target_dictionary=dictionary)).eval()
    torch.save({"args": args, "model": model.state_dict()}, tmp_path / "model.pt")

    contents = read_bart(tmp_path)
    numbers = " ".join(str(pieces.index(piece)) for piece in contents.subwords.encode(LINES[1]))
    tokens = dictionary.encode_line(f"<s> {numbers}", add_if_not_exist=False).long()[None]
    logits = model(tokens, torch.tensor([tokens.shape[1]]), tokens.roll(1, 1))[0]
    close(our_logits(contents, LINES[1:2], LINES[1:2])[0], logits[0, 1:])


def test_the_merges_give_gpt2s_numbers():
    numbers = Repository("openai-community/gpt2").json("vocab.json")
    assert byte_level_symbols(Repository(CNN).file("merges.txt").read_bytes()) == sorted(numbers, key=numbers.get)[:-1]


@given(st.text(st.characters(codec="utf-8"), max_size=40))
def test_any_text_comes_back_from_its_pieces(ours, text):
    vocabulary = ours.spec.source
    assert vocabulary.decode(vocabulary.encode(ours.segment(f"{text} </s> <mask>"))) == clean(f"{text} </s> <mask>")


@given(st.text("aé🐘猫ไЖ ", max_size=20), st.integers(0, 40))
def test_a_cut_never_breaks_a_character(ours, text, limit):
    marking = ours.spec.source.marking
    kept = opening(ours.segment(text), marking, limit)
    assert clean(text).startswith(marking.join(kept))
    assert len(marking.join(kept).encode()) == sum(map(len, kept))


def test_text_without_spaces_is_cut_between_characters(ours):
    pieces, marking = ours.segment("猫が犬を見る"), ours.spec.source.marking
    assert marking.join(opening(pieces, marking, budget(len(pieces), 0.6))) == "猫が犬"


def test_a_long_text_is_compressed_in_chunks(ours):
    sentences = ["The old cat sees a red dog, and the tiny fox runs " + "and runs " * n + "on." for n in (9, 10, 11)]
    assert len(ours.segment(" ".join(sentences[:2]))) > 62
    parts = ours.compress(sentences, ratio=1)
    assert all(parts)
    assert ours.compress(["", " ".join(sentences), sentences[0]], ratio=1) == ["", " ".join(parts), parts[0]]


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "t5"}))
    with pytest.raises(UserError, match="no BART: its model type is t5"):
        read_bart(tmp_path)


def test_an_unreachable_hub_is_named(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        template = f"http://127.0.0.1:{closed.getsockname()[1]}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        with pytest.raises(UserError, match="hub cannot be reached"):
            Model("nobody/no-bart")


def test_the_real_bart_matches_transformers_on_an_article(shared_data):
    with (shared_data / "cnndm/validation-900.csv").open(newline="", encoding="utf-8") as table:
        row = min(islice(csv.DictReader(table), 20), key=lambda row: abs(len(row["article"]) - 2200))
    article, summary = clean(row["article"]), clean(row["highlights"])
    model, tokenizer = BartForConditionalGeneration.from_pretrained(CNN).eval(), AutoTokenizer.from_pretrained(CNN)
    expected = their_logits(model, tokenizer, article, summary)
    torch.testing.assert_close(our_logits(read_bart(CNN), [article], [summary])[0], expected, atol=1e-4, rtol=0)
    greedy = model.generate(
        **tokenizer(article, return_tensors="pt"), num_beams=1, early_stopping=False, length_penalty=1
    )
    sentences, ours = split_sentences(tokenizer.decode(greedy[0], skip_special_tokens=True)), Model(CNN)
    assert "2-1" in sentences[1] and "2-1" not in article, "BART makes up the match's score"
    assert ours.compress([article], beam=1) == [" ".join([sentences[0], *sentences[2:]])]
    lone = "Police arrested John Miller's neighbour after a fight in the street."
    assert ours.compress([lone], details=True) == [{"text": lone, "losses": ["over_budget"]}]
