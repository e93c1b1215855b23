"""Each corpus gives the same examples in the hub's form as in its original one."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import tc

from tc_fairseq.corpora import cnndm, gigaword, nli, race, squad, translation_text
from tc_fairseq.corpora.sampling import Sizes
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines

SPLITS = ("train", "validation", "test")


@pytest.fixture(params=["parquet", "jsonl.gz"])
def save(request, tmp_path):
    """Write each split under hub/FOLDER, in two shards."""

    def write(folder, rows, splits=SPLITS):
        (tmp_path / "hub" / folder).mkdir(parents=True, exist_ok=True)
        for split in splits:
            paths = [tmp_path / "hub" / folder / f"{split}-0000{n}-of-00002.{request.param}" for n in range(2)]
            for path, shard in zip(paths, (rows[:1], rows[1:]), strict=True):
                if request.param == "parquet":
                    pq.write_table(pa.Table.from_pylist(shard), path)
                else:
                    write_lines(path, map(json.dumps, shard))
        return paths

    return write


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_lines(path, lines)


def assert_same_sets(module, tmp_path):
    sets = module.recipe_sets(tmp_path / "hub", Sizes(0, 0, 0))
    assert all(sets.values())
    assert json.dumps(sets) == json.dumps(module.recipe_sets(tmp_path / "original", Sizes(0, 0, 0)))


def test_wmt(save, tmp_path):
    pairs = [
        ("A cat\nruns.", "Eine Katze läuft."),
        ("", "Leer"),
        ("Thank you very much.", "Vielen Dank."),
        ("A dog.", "Ein Hund."),
    ]
    test_shards = save("wmt/de-en", [{"translation": {"de": de, "en": en}} for en, de in pairs])
    translation_text.write_text(tmp_path / "text", "wmt14", "de", tmp_path / "hub")
    assert list(read_lines(tmp_path / "text/train.en")) == ["A cat runs.", "A dog."]
    assert list(read_lines(tmp_path / "text/test.de")) == [de for _, de in pairs]
    for shard, message in zip(test_shards, ["a shard is missing", "has no test split"], strict=True):
        shard.unlink()
        with pytest.raises(UserError, match=message):
            translation_text.write_text(tmp_path / "text", "wmt14", "de", tmp_path / "hub")


@pytest.mark.parametrize(
    ("module", "folder", "row", "pair"),
    [
        (gigaword, "gigaword", {"document": "UNK met  them", "summary": "met"}, ("<unk> met them", "met")),
        (cnndm, "cnndm/3.0.0", {"article": "It is.", "highlights": "One .\nTwo", "id": "7"}, ("It is.", "One. Two.")),
    ],
)
def test_compression_corpora(save, tmp_path, module, folder, row, pair):
    shards = save(folder, [row] * 3)
    assert [list(pairs) for pairs in module.read_splits(tmp_path / "hub").values()] == [[pair] * 3] * 3
    tc("prepare", folder.partition("/")[0], *shards, "-o", tmp_path / "set")
    assert list(zip(*map(read_lines, sorted(tmp_path.glob("set.*"))), strict=True)) == [pair] * 3


def test_squad(save, tmp_path):
    rows, paragraphs = [], []
    for number, texts in enumerate([["cat", "cat"], [], ["cat"]]):
        question, context = {"id": str(number), "question": "Who?"}, f"A cat {number}."
        rows.append(question | {"context": context, "answers": {"text": texts, "answer_start": [2.0] * len(texts)}})
        answers = [{"text": text, "answer_start": 2} for text in texts]
        paragraphs.append({"context": context, "qas": [question | {"answers": answers}]})
    save("squad2/squad_v2", rows, ["train", "validation"])
    for split in ("train", "dev"):
        write(tmp_path / f"original/squad2/{split}-v2.0.json", [json.dumps({"data": [{"paragraphs": paragraphs}]})])
    assert_same_sets(squad, tmp_path)


def test_race_with_a_passage_in_two_shards(save, tmp_path):
    rows = []
    for name in ("high1.txt", "middle2.txt"):
        passage = {
            "id": name,
            "article": name,
            "questions": ["a", "b"],
            "options": [["x", "y"]] * 2,
            "answers": [*"BA"],
        }
        for split in ("train", "test"):
            write(tmp_path / "original/race/RACE" / split / name, [json.dumps(passage)])
        shared = {"example_id": name, "article": name, "options": ["x", "y"]}
        rows += [shared | {"question": "a", "answer": "B"}, shared | {"question": "b", "answer": "A"}]
    save("race/all", rows)
    assert_same_sets(race, tmp_path)


def test_mnli(save, tmp_path):
    labels = {0: "entailment", 1: "neutral", 2: "contradiction", -1: "-"}
    rows = [{"pairID": f"p{label}", "premise": str(label), "hypothesis": "b", "label": label} for label in labels]
    save("mnli/data", rows, ["train", "validation_matched", "validation_mismatched"])
    table = ["pairID\tsentence1\tsentence2\tgold_label", *(f"p{n}\t{n}\tb\t{label}" for n, label in labels.items())]
    for split in nli.MNLI_SETS:
        write(tmp_path / f"original/mnli/{split}.tsv", table)
    assert_same_sets(nli, tmp_path)


def test_the_hubs_labels_for_hans_and_for_a_withheld_set(save):
    def gold(**fields):
        return nli.read_nli(save("any", [{"premise": "a", "hypothesis": "b", **fields}] * 2)[0])[0].gold

    assert (gold(label=1, heuristic="subsequence"), gold(label=-1)) == ("non-entailment", None)
    with pytest.raises(UserError, match="'3' is no label"):
        gold(label=3)
