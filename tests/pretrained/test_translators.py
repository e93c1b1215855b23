"""An imported T5 or Marian computes what transformers computes."""

import functools
import json
import shutil

import pytest
import torch
from commands import tc
from toys import close, left_padded, previous
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from translators import ENGLISH, GERMAN, PREFIXES, save_marian, save_t5

from tc_fairseq.errors import UserError
from tc_fairseq.inference.model import Model
from tc_fairseq.networks import generation
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.precision import freeze_for_decoding
from tc_fairseq.pretrained.families import import_compressor, import_model, import_translator
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import EOS

T5_SMALL, OPUS = "google-t5/t5-small", "Helsinki-NLP/opus-mt-en-de"
FLAN = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "num_heads": 3, "num_decoder_layers": 3}
MODELS = {  # how to make it, and what transformers needs before a source
    "t5": (save_t5, PREFIXES["de"]),
    "flan_t5": (functools.partial(save_t5, **FLAN), PREFIXES["de"]),
    "marian": (save_marian, ""),
    "marian_multilingual": (functools.partial(save_marian, codes=[">>fr<<", ">>de<<"]), ">>de<< "),
    "marian_separate": (functools.partial(save_marian, separate=True), ""),
}
# The last pair is longer than the farthest relative position.
SOURCES, TARGETS = ([*lines, " ".join(lines * 4)] for lines in (ENGLISH, GERMAN))

pytestmark = pytest.mark.usefixtures("no_grad")


class Both:
    """A model in our core, and in transformers."""

    def __init__(self, name, prefix):
        self.contents, self.prefix = import_model(name, pair="en-de"), prefix
        self.spec, self.network = self.contents.model.spec, self.contents.model.network().eval()
        self.theirs, self.tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
        numbers = getattr(self.tokenizer, "target_encoder", None) or self.tokenizer.get_vocab()
        self.columns = [numbers[symbol] for symbol in self.spec.target.symbols[EOS:] if symbol in numbers]

    def sources(self, lines):
        return [self.spec.source.encode(self.contents.subwords.encode(line)) for line in lines]

    def targets(self, lines):
        return [self.spec.target.encode(Subwords(self.spec.origin.target_subwords).encode(line)) for line in lines]

    def our_logits(self, lines, targets, pad=padded):
        wanted = self.targets(targets)
        logits = self.network.decoder.output(self.network(pad(self.sources(lines)), previous(wanted)))
        return [rows[: len(t) + 1, EOS : EOS + len(self.columns)] for rows, t in zip(logits, wanted, strict=True)]

    def their_logits(self, line, target):
        inputs = self.tokenizer(self.prefix + line, text_target=target, return_tensors="pt")
        start = torch.tensor([[self.theirs.config.decoder_start_token_id]])
        shifted = torch.cat([start, inputs.labels[:, :-1]], dim=1)
        return self.theirs(inputs.input_ids, decoder_input_ids=shifted).logits[0][:, self.columns]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return functools.cache(lambda kind: MODELS[kind][0](tmp_path_factory.mktemp(kind)))


@pytest.fixture(scope="module", params=MODELS)
def both(request, saved):
    return Both(saved(request.param), MODELS[request.param][1])


@pytest.mark.parametrize("pad", [padded, left_padded])
def test_logits_are_transformers(both, pad):
    assert len(both.targets(TARGETS)[-1]) > 128
    for line, target, logits in zip(SOURCES, TARGETS, both.our_logits(SOURCES, TARGETS, pad), strict=True):
        close(logits, both.their_logits(line, target), 5e-4)


def test_the_cache_gives_the_same_probabilities_and_none_to_our_own_symbols(both, stepper_class):
    (target,), memories = both.targets(TARGETS[-1:]), both.network.encoder(padded(both.sources(SOURCES[:1])))
    stepper = stepper_class(both.network.decoder, memories, attention=True)
    steps = [stepper.step(token.numpy()) for token in previous([target]).T]
    log_probs = torch.cat([step.log_probs for step in steps])[:, EOS : EOS + len(both.columns)]
    close(log_probs, both.their_logits(SOURCES[0], TARGETS[-1]).log_softmax(-1), 5e-4)
    assert steps[0].attention.shape[1] == len(both.sources(SOURCES)[0]) + 1, "the prefix is left out"


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.05), ("int8", 0.1)])
@pytest.mark.parametrize("kind", ["flan_t5", "marian"])
def test_every_precision_stays_close_and_ignores_batch_mates(saved, kind, precision, tolerance):
    both = Both(saved(kind), MODELS[kind][1])
    exact, sources = torch.cat(both.our_logits(SOURCES, TARGETS)), both.sources(SOURCES)
    freeze_for_decoding(both.network, precision)
    assert (torch.cat(both.our_logits(SOURCES, TARGETS)) - exact).abs().mean() < tolerance * exact.std()

    options = SearchOptions(beam=2, max_length_b=5)
    for source, (together,) in zip(
        sources, generation.translate([both.network], padded(sources), options), strict=True
    ):
        ((alone,),) = generation.translate([both.network], padded([source]), options)
        assert together.log_probs == pytest.approx(alone.log_probs, abs=1e-3)


def test_a_t5_with_only_tokenizer_json_is_the_same_unless_it_adds_tokens(saved, tmp_path):
    folder = shutil.copytree(saved("t5"), tmp_path / "model", ignore=shutil.ignore_patterns("spiece.model"))
    tokenizer = AutoTokenizer.from_pretrained(saved("t5"))
    tokenizer.save_pretrained(folder)
    assert not (folder / "spiece.model").exists()
    ours, usual = (import_model(path, pair="en-de") for path in (folder, saved("t5")))
    assert ours.model.spec.source.symbols == usual.model.spec.source.symbols
    for line in [*SOURCES, "A ﬁne m² of 猫"]:
        assert ours.subwords.encode(line) == usual.subwords.encode(line)

    tokenizer.add_tokens(["Ä"])
    tokenizer.save_pretrained(folder)
    with pytest.raises(UserError, match="adds tokens such as Ä"):
        import_model(folder, pair="en-de")


def test_t5_has_no_sentinels_to_write(saved):
    assert not [s for s in import_model(saved("t5"), pair="en-fr").model.spec.target.symbols if "extra_id" in s]


@pytest.mark.parametrize(("kind", "pair", "length_penalty"), [("t5", ["--pair", "en-de"], 1), ("marian", [], 0.8)])
def test_the_folder_has_the_models_own_search_and_subwords(saved, tmp_path, kind, pair, length_penalty):
    for _ in range(2):  # the second replaces the first
        tc("import-translator", saved(kind), "-o", tmp_path / "model", *pair)
    settings = json.loads((tmp_path / "model/config.json").read_text())
    assert (settings["beam"], settings["length_penalty"], settings["split_sentences"]) == (3, length_penalty, True)
    pieces = AutoTokenizer.from_pretrained(saved(kind))
    expected = [pieces.convert_ids_to_tokens(pieces(text_target=line).input_ids[:-1]) for line in GERMAN]
    written = tc("subwords", "apply", tmp_path / "model/target.spm", stdin="\n".join(GERMAN) + "\n")
    assert list(map(str.split, written)) == expected


@pytest.mark.parametrize(
    ("kind", "pair", "message"),
    [
        ("t5", None, "several language pairs. Give --pair one of: en-de, en-fr"),
        ("t5", "de-en", "does not know the pair de-en. Give --pair one of: en-de, en-fr"),
        ("marian", "en-fr", "one of: en-de"),
        ("marian_multilingual", None, "one of: en-de, en-fr"),
    ],
)
def test_a_pair_is_refused_before_the_weights_are_read(saved, tmp_path, kind, pair, message):
    shutil.copytree(saved(kind), tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    with pytest.raises(UserError, match=message):
        import_model(tmp_path / "model", pair=pair)


def test_a_translator_is_no_compressor(saved):
    with pytest.raises(UserError, match="is a translator"):
        import_compressor(saved("t5"))


def test_bart_is_no_translator(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bart"}))
    with pytest.raises(UserError, match="Leave out --pair"):
        import_model(tmp_path, pair="en-de")
    with pytest.raises(UserError, match="is no translator"):
        import_translator(tmp_path)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("t5", {"task_specific_params": None}, "names no languages"),
        ("t5", {"relative_attention_num_buckets": 64}, "relative_attention_num_buckets 64"),
        ("t5", {"d_ff": 32}, "do not fit its config.json"),
        ("t5", {"num_layers": 3}, "do not fit its config.json"),
        ("marian", {"activation_function": "mish"}, "activation mish"),
    ],
)
def test_what_we_cannot_compute_is_refused(saved, tmp_path, kind, change, message):
    path = shutil.copytree(saved(kind), tmp_path / "model") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UserError, match=message):
        import_model(path.parent, pair="en-de")


@pytest.mark.parametrize(("name", "prefix"), [(T5_SMALL, PREFIXES["de"]), (OPUS, "")])
def test_a_real_translator_matches_transformers(name, prefix, tmp_path):
    try:
        Repository(name).file("config.json")
    except UserError as error:
        pytest.skip(str(error))
    both = Both(name, prefix)
    for line, target, logits in zip(ENGLISH, GERMAN, both.our_logits(ENGLISH, GERMAN), strict=True):
        close(logits, both.their_logits(line, target), 1e-3)

    both.contents.write(tmp_path / "model")
    model = Model(tmp_path / "model")
    inputs = both.tokenizer([prefix + line for line in ENGLISH], padding=True, return_tensors="pt")
    found = both.theirs.generate(**inputs, num_beams=model.settings.beam, early_stopping=True, max_length=60)
    assert model.translate(ENGLISH) == both.tokenizer.batch_decode(found, skip_special_tokens=True)
    (translation,) = model.translate(["José Muñoz lives in Austria."])
    assert "Muñoz" in translation and "Österreich" in translation
