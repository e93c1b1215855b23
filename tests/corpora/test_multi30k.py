import functools
import gzip
import json
import re
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tc_fairseq.corpora import multi30k
from tc_fairseq.corpora.__main__ import DOWNLOADS, app
from tc_fairseq.corpora.google_lower import Restorer
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines

CASED = ["Today NASA said that the firm can't pay its rent.", "The firm's boss won a 2-1 vote in Oslo over the rent."]


@pytest.fixture
def restorer():
    return Restorer(CASED)


def write_multi30k(folder):
    folder.mkdir(parents=True)
    for split in ("train", "val", "test_2016_flickr"):
        write_lines(folder / f"{split}.en.gz", [f"A dog in the {split} set."])
        write_lines(folder / f"{split}.de.gz", [f"Ein Hund in {split}."])
        write_lines(folder / f"{split}.fr.gz", [f"Un chien dans {split}."])


def write_pairs(prefix, pairs, ending=""):
    prefix.parent.mkdir(parents=True, exist_ok=True)
    write_lines(f"{prefix}.src{ending}", [source for source, _ in pairs])
    write_lines(f"{prefix}.tgt{ending}", [target for _, target in pairs])


@pytest.fixture
def data(tmp_path):
    write_multi30k(tmp_path / "data/multi30k")
    cased = tmp_path / "data/google_compression/cased"
    write_pairs(cased / "train", [(CASED[0], "The firm can't pay.")])
    write_pairs(cased / "valid", [("Mr. Zbig-Nowak didn't pay $40 today.", "Zbig-Nowak didn't pay.")])
    write_pairs(cased / "test", [("Oslo, a city, won.", "Oslo won.")])
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("lower", "raw"),
    [
        ("the firm 's boss ca n't pay nasa .", "The firm's boss can't pay NASA."),
        ("`` pay , '' said smith ( oslo ) .", "``Pay,'' said Smith (Oslo)."),
        ("the ' boss ' won the rent / pay vote ?", "The 'boss' won the rent/pay vote?"),
    ],
)
def test_case_and_spacing_are_restored(restorer, lower, raw):
    assert restorer.restore(lower, "pay .")[0] == raw


@pytest.mark.parametrize("target", ["the boss won .", "the boss won ''", "the `` boss '' won :", "the boss won"])
def test_a_target_becomes_a_plain_statement(restorer, target):
    assert restorer.restore("the boss won .", target)[1] == "The boss won."


def test_a_placeholder_becomes_the_same_text_on_both_sides(restorer):
    for _ in range(20):
        source, target = restorer.restore("a <unk> said ## - ## that <unk> won $ ## .", "that <unk> won $ ## .")
        assert re.fullmatch(r"A \w+ said \d+-\d+ that \w+ won \$\d+\.", source)
        assert source.endswith(target.removeprefix("That"))


def test_a_placeholder_that_the_source_lacks_drops_the_pair(restorer):
    assert restorer.restore("the boss won .", "<unk> won .") is None


def test_the_mix_leaves_out_held_out_and_long_sentences(data, tmp_path):
    sources = ["nasa said that .", "oslo , a city , won .", "mr. <unk> did n't pay $ ## today .", "pay " * 81]
    write_pairs(data / "google_compression/lower/train", [(source, "nasa said .") for source in sources], ".gz")
    multi30k.write_german(tmp_path / "text", data)
    assert list(read_lines(tmp_path / "text/compression/train.src")) == [*3 * [CASED[0]], "NASA said that."]
    assert list(read_lines(tmp_path / "text/denoising/train.src")) == ["A dog in the train set."]


def test_cased_pairs_alone_are_not_repeated(data, tmp_path):
    multi30k.write_german(tmp_path / "text", data)
    assert list(read_lines(tmp_path / "text/compression/train.tgt")) == ["The firm can't pay."]


def test_missing_and_unequal_files_are_named(data, tmp_path):
    write_lines(data / "multi30k/val.de.gz", ["Eins.", "Zwei."])
    with pytest.raises(UserError, match=r"val\.en\.gz ends after 1 lines, but .*val\.de\S* goes on"):
        multi30k.write_german(tmp_path / "text", data)
    (data / "multi30k/train.en.gz").unlink()
    with pytest.raises(UserError, match=r"train\.en is missing"):
        multi30k.write_german(tmp_path / "text", data)


@pytest.fixture
def download(tmp_path, monkeypatch):
    """The download step, pointed at a loopback server that stands in for both repositories."""
    served = tmp_path / "served"
    write_multi30k(served)
    for name, count in [("comp-data.eval", 2500), *((f"sent-comp.train{part:02}", 2) for part in range(1, 11))]:
        records = [{"graph": {"sentence": f"{name}\n{i}"}, "compression": {"text": f"{i}."}} for i in range(count)]
        text = "".join(json.dumps(record, indent=2) + "\n\n" for record in records)
        (served / f"{name}.json.gz").write_bytes(gzip.compress(text.encode()))

    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        local = {name: [f"{url}/{Path(each).name}" for each in urls] for name, urls in DOWNLOADS["multi30k"].items()}
        monkeypatch.setitem(DOWNLOADS, "multi30k", local)
        yield lambda: app(["download", str(tmp_path / "data"), "multi30k"], standalone_mode=False)
        server.shutdown()


def test_a_download_has_the_layout_of_a_data_folder(download, tmp_path):
    download()
    cased = tmp_path / "data/google_compression/cased"
    assert list(read_lines(cased / "test.src")) == [f"comp-data.eval {i}" for i in range(1000)]
    assert list(read_lines(cased / "valid.tgt")) == [f"{i}." for i in range(1500, 2500)]
    multi30k.write_german(tmp_path / "text", tmp_path / "data")
    assert len(list(read_lines(tmp_path / "text/compression/train.src"))) == 20


def test_a_truncated_download_is_reported_and_fetched_again(download, tmp_path):
    file = tmp_path / "served/val.de.gz"
    whole = file.read_bytes()
    file.write_bytes(whole[:-6])
    with pytest.raises(UserError, match=r"could not download .*val\.de\.gz"):
        download()
    file.write_bytes(whole)
    download()
    assert (tmp_path / "data/multi30k/val.de.gz").read_bytes() == whole
