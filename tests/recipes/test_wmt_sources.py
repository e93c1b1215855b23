"""The WMT14 recipe gives one table, in whichever form its corpus comes."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy_wmt
from unreliable import serving

from tc_fairseq.corpora import hub, wmt

pytestmark = pytest.mark.slow


def write_parquet(corpus, data):
    (folder := data / "wmt/de-en").mkdir(parents=True)
    for split, sides in corpus.items():
        table = pa.table({"translation": [{"de": de, "en": en} for en, de in zip(*sides.values(), strict=True)]})
        for number, shard in enumerate((table[:7], table[7:])):
            pq.write_table(shard, folder / f"{hub.SPLITS[split]}-{number:05}-of-00002.parquet")
    return data


def archives(corpus):
    """As the WMT site has them, with a third of the training pairs in each."""
    members = dict(zip((wmt.DEV, wmt.TEST), toy_wmt.held_out(corpus), strict=True))
    third = len(corpus["train"]["en"]) // 3
    for n, (path, name) in enumerate(wmt.TRAINING["de"].items()):
        parts = {side: lines[n * third : (n + 1) * third] for side, lines in corpus["train"].items()}
        members[path] = {name.format("de", side): toy_wmt.plain(lines) for side, lines in parts.items()}
    return {f"/{path}": toy_wmt.archived(texts) for path, texts in members.items()}


def test_parquet_and_an_unreliable_server_give_the_table_of_plain_files(bash, root, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    corpus = toy_wmt.draw(tmp_path / "drawn")
    with serving(archives(corpus)) as server:
        profile = toy_wmt.write_profile(tmp_path / "tiny.sh", f"WMT_URL={server.site}\n")

        def outcome(name, *options):
            options = ["--work", tmp_path / name, "--profile", profile, "--systems", "plain", *options]
            result = bash(root / "examples/wmt14_en_de/run.sh", *options)
            assert result.returncode == 0, result.stderr
            return toy_wmt.outcome(tmp_path / name, "plain")

        expected = outcome("plain", "--data", toy_wmt.write_loose(corpus, tmp_path / "loose"))
        assert outcome("parquet", "--data", write_parquet(corpus, tmp_path / "hub")) == expected
        assert not server.paths

        in_the_preflight = [503, *[None] * len(server.files)]
        server.faults = in_the_preflight + ["drop", 503, "drop", None] * len(server.files)
        assert outcome("downloaded") == expected
        assert not server.faults
