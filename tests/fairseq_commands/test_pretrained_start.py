"""Aided models that start from an imported translator, under stock fairseq-train."""

import shutil

import pytest
from commands import NAT, SCHEDULE, fairseq, generate, tc
from reader_toys import save_encoder, train_reader, write_sets
from translators import ENGLISH, GERMAN, save_marian, save_t5

from tc_fairseq.backbone.holder import sentences_of
from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines
from tc_fairseq.inference.inspection import inspect
from tc_fairseq.inference.model import Model
from tc_fairseq.nn.batches import padded, unpadded

COMPRESSIONS = ["The cat sees a dog.", "A giraffe met.", "run"]


class Start:
    """An imported translator, and data that is binarised as its folder says."""

    def __init__(self, root, save):
        self.donor, self.data = root / "donor", root / "data"
        (root / "hub").mkdir()
        tc("import-translator", save(root / "hub"), "-o", self.donor, "--pair", "en-de")
        for name, lines in {"text.en": ENGLISH, "text.de": GERMAN, "short": COMPRESSIONS}.items():
            write_lines(root / "raw", lines)
            subwords = self.donor / ("target.spm" if name == "text.de" else "sentencepiece.bpe.model")
            tc("subwords", "apply", subwords, "-i", root / "raw", "-o", root / name)
        source, target = ["--srcdict", self.donor / "dict.en.txt"], ["--tgtdict", self.donor / "dict.de.txt"]
        for folder, name, options in [
            (self.data, "text", ["-s", "en", "-t", "de", *target]),
            (self.data / "compressions", "short", ["--only-source"]),
        ]:
            sets = ["--trainpref", root / name, "--testpref", root / name]
            fairseq("preprocess", *sets, "--destdir", folder, *source, *options)

    def train(self, arch, save_dir, *more, updates=1, warm=True):
        options = [*SCHEDULE, "--optimizer", "fused_adamw", "--max-update", updates, "--disable-validation"]
        options += ["--warm-start", self.donor] if warm else []
        fairseq("train", self.data, "--arch", arch, "--save-dir", save_dir, "--no-epoch-checkpoints", *options, *more)
        return save_dir / "checkpoint_last.pt"


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return Start(tmp_path_factory.mktemp("t5"), save_t5)


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    return Start(tmp_path_factory.mktemp("marian"), save_marian)


@pytest.mark.parametrize(
    ("family", "arch", "options"),
    [
        ("t5", "transformer_bef", ["--independent-encoders"]),
        ("t5", "transformer_bdf", []),
        ("t5", "transformer_bbf", []),
        ("t5", "itc_transformer", [*NAT, "--compression-loss-weight", 1]),
        ("t5", "etc_joint_transformer", ["--fusion", "bdf", "--compressor"]),
        ("marian", "transformer_bbf", []),
        ("marian", "itc_transformer", NAT),
    ],
)
def test_it_starts_as_the_translator_and_its_folder_moves(request, tmp_path, family, arch, options):
    start = request.getfixturevalue(family)
    if "joint" in arch:
        options = [*options, request.getfixturevalue("work").model("compressor")]
    checkpoint = start.train(arch, tmp_path / "run", "--lr", 0, *options)
    assert generate(start.data, checkpoint) == generate(start.data, start.donor / "model.pt")

    tc("export", checkpoint, "-o", tmp_path / "exported")
    model, donor = Model(shutil.move(tmp_path / "exported", tmp_path / "moved")), Model(start.donor)
    given = COMPRESSIONS if arch.startswith("transformer") else None
    assert model.search == donor.search
    assert model.translate(ENGLISH, compressions=given) == donor.translate(ENGLISH)


@pytest.mark.parametrize(("arch", "options"), [("transformer_bbf", []), ("itc_transformer", NAT)])
def test_frozen_weights_stay_through_a_resumed_run_and_the_rest_trains(t5, tmp_path, arch, options):
    donor = shutil.copytree(t5.donor, tmp_path / "donor")
    options = ["--warm-start", donor, "--freeze-pretrained", "--fusion-warmup-updates", 1, *options]
    before = Checkpoint(t5.train(arch, tmp_path, *options, warm=False)).model().weights
    shutil.rmtree(donor)
    resumed = Checkpoint(t5.train(arch, tmp_path, *options, warm=False, updates=4))
    after, pretrained = resumed.model().weights, Checkpoint(t5.donor).model()

    assert resumed.updates == 4 and resumed.spec.origin == pretrained.spec.origin
    assert all(after[name].equal(tensor) for name, tensor in pretrained.weights.items())
    unchanged = {name for name in after.keys() - pretrained.weights.keys() if after[name].equal(before[name])}
    assert {name for name in unchanged if name.endswith("weight") and "text_predictor" not in name} == set()


def test_a_frozen_translator_learns_to_read_a_frozen_word_scorer_and_keeps_it_inside(t5, tmp_path):
    scorer, encoder = tmp_path / "scorer", ["--encoder", save_encoder(tmp_path / "bert"), "--nat-layers", 0]
    train_reader(write_sets(tmp_path / "sets"), "reader_compression", tmp_path / "first", *encoder)
    tc("export", tmp_path / "first", "-o", scorer)
    frozen = {f"encoder.manner.compressor.{name}": each for name, each in Checkpoint(scorer).model().weights.items()}
    options = ["--manner", "itc_pretrained", "--compressor", scorer, "--freeze-pretrained"]
    options += ["--fusion-warmup-updates", 1]
    before = Checkpoint(t5.train("itc_transformer", tmp_path / "run", *options)).model().weights
    shutil.rmtree(scorer)
    checkpoint = t5.train("itc_transformer", tmp_path / "run", *options, updates=4)

    after, frozen = Checkpoint(checkpoint).model().weights, frozen | Checkpoint(t5.donor).model().weights
    assert all(after[name].equal(tensor) for name, tensor in frozen.items())
    assert not any(after[name].equal(before[name]) for name in after if ".to_host." in name)
    tc("export", checkpoint, "-o", tmp_path / "model")
    assert len(generate(t5.data, checkpoint)) == len(Model(tmp_path / "model", precision="int8").translate(ENGLISH))
    view = inspect(Model(tmp_path / "model"), ENGLISH[0])
    assert view.backbone and set(view.backbone) < {*ENGLISH[0].lower().rstrip(".").split(), "."}


@pytest.mark.parametrize("fusion", ["bef", "bbf"])
def test_a_new_fusion_in_the_encoder_changes_nothing_until_it_has_learnt(t5, tmp_path, fusion):
    checkpoint = t5.train(f"transformer_{fusion}", tmp_path, "--lr", 0, "--fusion-warmup-updates", 1, updates=2)
    assert Checkpoint(checkpoint).model().weights["encoder.fusion.strength"] == 1
    aided, plain = generate(t5.data, checkpoint), generate(t5.data, t5.donor / "model.pt")
    assert [best[0][1] for best in aided.values()] == [best[0][1] for best in plain.values()]


@pytest.mark.parametrize(("arch", "options"), [("etc_compressor", []), ("itc_compressor", NAT)])
def test_a_compressor_takes_the_encoder_and_writes_no_prefix(t5, tmp_path, arch, options):
    checkpoint = t5.train(arch, tmp_path / "run", "--lr", 0, "--unsupervised", *options)
    own, pretrained = Checkpoint(checkpoint).model().weights, Checkpoint(t5.donor).model().weights
    assert all(own[name].equal(tensor) for name, tensor in pretrained.items() if name.startswith("encoder."))
    tc("export", checkpoint, "-o", tmp_path / "model", "--subwords", t5.donor / "sentencepiece.bpe.model")
    (short,) = Model(tmp_path / "model").compress(ENGLISH[:1], kept_words=bool(options))
    assert short and "translate" not in short


def test_without_freezing_the_translator_trains_too(marian, tmp_path):
    after = Checkpoint(marian.train("transformer_plain", tmp_path, "--dropout", 0.25)).model()
    before = Checkpoint(marian.donor).model().weights
    assert [name for name, tensor in before.items() if after.weights[name].equal(tensor) and "key" not in name] == [
        "decoder.output.bias"
    ]
    assert (after.spec.config.dropout, after.spec.config.max_source_positions) == (0.25, 512)


@pytest.mark.parametrize(
    ("arch", "options"), [("transformer_bbf", []), ("transformer_bdf", []), ("itc_transformer", NAT)]
)
def test_inspect_lines_up_with_the_words(t5, tmp_path, arch, options):
    tc("export", t5.train(arch, tmp_path / "run", *options), "-o", tmp_path / "model")
    model = Model(tmp_path / "model")
    with model.replicas.borrowed() as (network, _):
        prefix = len(network.encoder.base.prefix)
    attention = network.decoder.stack.layers[-1].source_attention
    shares = attention.shares

    def on_the_first_word(*arguments):
        return shares(*arguments).zero_().index_fill(2, network.encoder.base.prefix.new_tensor([prefix]), 1)

    attention.shares = on_the_first_word
    view = inspect(model, ENGLISH[0], None if options else COMPRESSIONS[0])
    (source_map,) = (each for each in view.maps if each.title == "The decoder reads the source")
    assert prefix > 3 and view.source == ENGLISH[0].split() and set(view.backbone) <= {*view.source, "dog."}
    assert source_map.shares and all(row[0] == 1 for row in source_map.shares)


def test_no_manner_takes_the_prefix_for_text(t5, work, tmp_path):
    def opened(arch, *options):
        saved = Checkpoint(t5.train(arch, tmp_path / arch, *options)).model()
        return saved.spec, saved.network().eval().encoder

    spec, encoder = opened("itc_transformer", *NAT)
    tokens = spec.source.encode(Model(t5.donor).segment(ENGLISH[1]))
    assert encoder.manner.explain(encoder.base(padded([tokens])), 1.0).tokens == tokens

    spec, encoder = opened("etc_joint_transformer", "--compressor", work.model("compressor"))
    read, *_ = encoder.manner.choose_words(sentences_of(encoder.base(padded([tokens]))), 0.5, "cpu")
    assert unpadded(read) == [spec.compressor.source.encode(spec.compressor_subwords.encode(ENGLISH[1]))]


@pytest.mark.parametrize(
    ("arch", "options", "warm", "message"),
    [
        ("transformer_bbf_small", [], True, "encoder layers is 2 there and 3 here"),
        ("transformer_bbf", ["--position-encoding", "marian"], True, "position_encoding is relative there"),
        ("transformer_bbf", ["--source-prefix", "▁"], True, "--source-prefix is '▁"),
        ("transformer_plain", ["--freeze-pretrained"], True, "nothing to train"),
        ("transformer_bbf_small", ["--freeze-pretrained"], False, "would freeze random weights"),
    ],
)
def test_options_that_do_not_fit_are_refused(t5, tmp_path, arch, options, warm, message):
    with pytest.raises(UserError, match=message):
        t5.train(arch, tmp_path, *options, warm=warm)
