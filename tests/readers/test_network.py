"""A reader computes what transformers does, until its fusion has learned something."""

import json
import shutil

import pytest
import torch
import transformers

from tc_fairseq.checkpoints.warm_start import warm_start
from tc_fairseq.corpora.nli import Pair
from tc_fairseq.corpora.squad import Question
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.heads import ChoiceHead, SpanHead
from tc_fairseq.networks.readers.rows import collated
from tc_fairseq.nn.precision import freeze_for_decoding
from tc_fairseq.pretrained.encoder import read_encoder

PAIRS = [Pair("", "the old cat sees a small red bird", "a dog likes the river"), Pair("", "who is there", "zebras")]
NAT = {"nat_layers": 1, "nat_embed_dim": 16, "nat_ffn_embed_dim": 16, "nat_attention_heads": 2}
SQUAD_MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def new_reader(task, options):
    donor = read_encoder(options["encoder"])
    spec = donor.spec.successor(task, options)
    warm_start(network := spec.build(), spec, donor, "the encoder")
    return spec, network


def batch_for(spec, network, examples, compress=lambda text: text[:7]):
    reading = spec.reading
    texts = {text: compress(text) for example in examples for text in reading.texts(example)}
    features = [
        feature
        for each in examples
        for feature in reading.features(each, texts if spec.config.reads_compressions else None)
    ]
    return collated(features, network.encoder.base.padding)


def awake(network):
    """As if the fusion had been trained."""
    for parameter in network.encoder.fusion.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return network.eval()


@pytest.mark.parametrize("kind", ["bert", "albert", "roberta", "distilbert", "electra", "deberta-v2", "modernbert"])
def test_a_new_reader_has_the_states_of_its_encoder_in_every_manner(encoder, kind, no_grad):
    tokenizer, model = (
        auto.from_pretrained(encoder(kind)) for auto in (transformers.AutoTokenizer, transformers.AutoModel)
    )
    segments = getattr(model.config, "type_vocab_size", 0) > 1
    texts = [[pair.premise for pair in PAIRS], [pair.hypothesis for pair in PAIRS]]
    inputs = tokenizer(*texts, padding=True, return_tensors="pt", return_token_type_ids=segments)
    real = inputs["attention_mask"].bool()
    for manner in ("none", "etc_pipeline", "itc"):
        spec, network = new_reader("entailment", {"encoder": str(encoder(kind)), "manner": manner, **NAT})
        states = network.eval().states(**batch_for(spec, network, PAIRS))
        torch.testing.assert_close(states[real], model(**inputs).last_hidden_state[real])


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
def test_a_published_encoder_keeps_its_states_and_itc_knows_its_words(name, no_grad):
    pair = Pair("", "Zebras overgeneralise", "Antidisestablishmentarianism fades")
    spec, network = new_reader("entailment", {"encoder": name, "manner": "itc", **NAT})
    inputs = transformers.AutoTokenizer.from_pretrained(name)(pair.premise, pair.hypothesis, return_tensors="pt")
    rows = batch_for(spec, network, [pair])["rows"]
    theirs = transformers.AutoModel.from_pretrained(name)(**inputs).last_hidden_state
    torch.testing.assert_close(network.eval().states(rows), theirs)
    _, words = network.encoder.manner.fertility(network.encoder.base(rows))
    assert (words.starts.sum(), spec.pretrained.positions) == (4, 512)


@pytest.mark.parametrize("kind", ["bert", "albert"])
def test_the_pretrained_pooler_is_kept(encoder, kind, no_grad):
    spec, network = new_reader("entailment", {"encoder": str(encoder(kind))})
    rows = batch_for(spec, network, PAIRS)["rows"]
    theirs = transformers.AutoModel.from_pretrained(encoder(kind))(rows["ids"], rows["mask"], rows["segments"])
    torch.testing.assert_close(network.eval()(rows)[0], network.head.output(theirs.pooler_output))


@pytest.mark.parametrize("manner", ["etc_pipeline", "itc"])
def test_a_squad_model_keeps_its_logits_under_a_fresh_fusion(manner, no_grad):
    asked = Question("", "The Rhine rises in the Swiss Alps and flows to the North Sea.", "Where does the Rhine rise?")
    spec, network = new_reader("span_reading", {"encoder": SQUAD_MODEL, "manner": manner, **NAT})
    inputs = transformers.AutoTokenizer.from_pretrained(SQUAD_MODEL)(asked.question, asked.passage, return_tensors="pt")
    theirs = transformers.AutoModelForQuestionAnswering.from_pretrained(SQUAD_MODEL)(inputs["input_ids"])
    ours = network.eval()(**batch_for(spec, network, [asked]))
    torch.testing.assert_close(ours, (theirs.start_logits, theirs.end_logits))


def test_the_attention_of_training_equals_that_of_prediction(encoder, no_grad):
    spec, network = new_reader("entailment", {"encoder": str(encoder("albert"))})
    for name, parameter in network.named_parameters():
        parameter *= 4 if "attention" in name and "LayerNorm" not in name else 1  # so that attention matters
    rows = batch_for(spec, network, PAIRS)["rows"]
    exact = network.eval().states(rows)[rows["mask"]]
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(network.states(rows).float()[rows["mask"]], exact, atol=0.15, rtol=0)


@pytest.mark.parametrize("manner", ["etc_pipeline", "itc"])
def test_a_trained_fusion_matters_and_batch_mates_do_not(encoder, manner, no_grad):
    spec, network = new_reader("entailment", {"encoder": str(encoder("albert")), "manner": manner, **NAT})
    fresh = network.eval()(**batch_for(spec, network, PAIRS))[0]
    together = awake(network)(**batch_for(spec, network, [*PAIRS, PAIRS[0]]))[0]
    alone = [network(**batch_for(spec, network, [pair]))[0] for pair in [*PAIRS, PAIRS[0]]]
    torch.testing.assert_close(together, torch.cat(alone))
    assert not torch.allclose(together[:2], fresh)


def test_a_huge_token_costs_the_others_nothing_in_8_bits(no_grad):
    torch.manual_seed(1)
    layer, tokens = torch.nn.Sequential(torch.nn.Linear(64, 8)), torch.randn(3, 64) * torch.tensor([[1], [1], [1000]])
    exact = layer(tokens)
    freeze_for_decoding(layer, "int8")
    torch.testing.assert_close(layer(tokens)[:2], exact[:2], atol=0.05, rtol=0)


def test_an_empty_compression_bypasses_fusion(encoder, no_grad):
    spec, network = new_reader("entailment", {"encoder": str(encoder()), "manner": "etc_pipeline"})
    batch = batch_for(spec, network, PAIRS, compress=lambda text: "")
    assert awake(network).states(**batch).equal(network.encoder.base(batch["rows"]).memory.states)


@pytest.mark.parametrize(
    ("task", "example", "kept"),
    [
        ("entailment", Pair("", "cat " * 9, "dog " * 4), 3 + 1),
        ("span_reading", Question("", "cat " * 5, "dog " * 9), 2),
    ],
)
def test_itc_keeps_its_share_of_each_text_and_none_of_the_question(encoder, task, example, kept, no_grad):
    spec, network = new_reader(task, {"encoder": str(encoder()), "manner": "itc", **NAT})
    source = network.encoder.base(batch_for(spec, network, [example])["rows"])
    assert network.encoder.manner(source, 0.4, None, None).mask.sum() == kept


def test_the_verifier_s_loss_is_averaged_in_and_the_question_is_no_candidate():
    rows = {"texts": torch.tensor([[0, 1, 1, 1, 0, 0]])}
    logits = torch.zeros(1, 6), torch.zeros(1, 6), torch.zeros(1, 2)
    loss, _ = SpanHead(4, verifier=True).loss(logits, rows, torch.tensor([[1, 2]]), smoothing=0.1)
    torch.testing.assert_close(loss, torch.tensor([[4.0, 4, 2]]).log().mean(1))


def test_questions_may_differ_in_their_number_of_options():
    rows, scores = {"features": torch.tensor([0, 0, 1, 1, 1])}, torch.zeros(5, 1)
    loss, _ = ChoiceHead(4, 0).loss((scores,), rows, torch.tensor([[1], [2]]), smoothing=0.1)
    torch.testing.assert_close(loss, torch.tensor([2.0, 3]).log())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "no text encoder of the type 'gpt2'"),
        ({"model_type": "home_made", "auto_map": {"AutoConfig": "code.Config"}}, "no text encoder of the type"),
        ({"num_hidden_layers": 2}, "lacks the weight encoder.layer.1"),
        ("model.safetensors", "cannot load --encoder"),
        ("tokenizer.json", "tokenizer"),
        ("config.json", "config.json"),
    ],
)
def test_a_folder_that_is_no_encoder_is_named(encoder, tmp_path, change, message):
    folder = shutil.copytree(encoder(), tmp_path / "encoder")
    if isinstance(change, str):
        (folder / change).unlink()
    else:
        (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    with pytest.raises(UserError, match=message):
        new_reader("entailment", {"encoder": str(folder)})


def test_code_beside_an_encoder_is_not_run(encoder, tmp_path):
    folder = shutil.copytree(encoder(), tmp_path / "encoder")
    (folder / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name, kind in (("config.json", "AutoModel"), ("tokenizer_config.json", "AutoTokenizer")):
        own = {"auto_map": {kind: "code.Own" if kind == "AutoModel" else ["code.Own", None]}}
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | own))
    spec, _ = new_reader("entailment", {"encoder": str(folder)})
    assert "auto_map" not in spec.pretrained.config
    assert not (tmp_path / "ran").exists()
