"""SQuAD, RACE, MNLI, HANS and SentEval as users have them."""

import gzip
import io
import json
import random
import tarfile
import zipfile

import pytest
import reader_toys as toys

from tc_fairseq.corpora.nli import MNLI_SETS, Pair, read_nli, unpack_mnli
from tc_fairseq.corpora.race import level_of, read_race
from tc_fairseq.corpora.sampling import Sizes, held_out
from tc_fairseq.corpora.senteval import read_probing, task_files
from tc_fairseq.corpora.squad import check_spans, read_squad
from tc_fairseq.errors import UserError

SAVINGS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "gzip": gzip.compress,
    "no final newline": bytes.rstrip,
    "empty rows": lambda data: data.replace(b"\n", b"\n\n"),
}
TSV = 'index\tpairID\tsentence1\tsentence2\tgold_label\n0\t7n\t"An open quote\tand a, comma\tneutral\n'
PASSAGE = {"id": "high1.txt", "article": "Text.", "questions": ["Q?"], "options": [list("wxyz")], "answers": ["C"]}


def squad_with(**changes):
    question = {"id": "q", "question": "Who?", "answers": [{"text": "cat", "answer_start": 5}], **changes}
    return {"data": [{"paragraphs": [{"context": "The  cat.", "qas": [question]}]}]}


def archive(path, members):
    with tarfile.open(path, "w:gz") as tar:
        for name, value in members.items():
            info, data = tarfile.TarInfo(name), json.dumps(value).encode()
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return path


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    ("read", "name", "text"),
    [
        (read_squad, "dev.json", json.dumps(squad_with(), indent=1) + "\n"),
        (read_race, "dev.jsonl", json.dumps(PASSAGE) + "\n"),
        (read_nli, "dev.tsv", TSV),
        (read_nli, "dev.jsonl", "".join(json.dumps(pair) + "\n" for pair in toys.mnli(random.Random(1), 2))),
        (read_probing, "task.txt", "tr\tA\tone two\nva\tB\tthree\nte\tA\tfour\n"),
    ],
    ids=["squad", "race", "tsv", "jsonl", "senteval"],
)
def test_the_way_a_file_was_saved_does_not_matter(tmp_path, read, name, text, saving):
    (tmp_path / name).write_text(text)
    clean = read(tmp_path / name)
    (tmp_path / name).write_bytes(SAVINGS[saving](text.encode()))
    assert read(tmp_path / name) == clean != []


def test_the_layouts_of_mnli_agree_and_quotes_stay_text(tmp_path):
    pair = Pair("7n", '"An open quote', "and a, comma", "neutral")
    (tmp_path / "glue.tsv").write_text(TSV.replace("sentence1", "Sentence1").replace("gold_label", "GOLD_LABEL"))
    (tmp_path / "sheet.csv").write_text(
        'pairID,sentence1,sentence2,gold_label\n7n,"""An open quote","and a, comma",neutral'
    )
    toys.write_json_lines(tmp_path / "a.jsonl", [dict(zip(["pairID", "sentence1", "sentence2", "gold_label"], pair))])  # noqa: B905
    assert [read_nli(tmp_path / name) for name in ("glue.tsv", "sheet.csv", "a.jsonl")] == [[pair]] * 3


def test_pairs_without_a_consensus_are_counted_and_repeated_ids_are_told_apart(tmp_path, caplog):
    (tmp_path / "dev.tsv").write_text(TSV + "1\t8e\ta\tb\t-\n2\t7n\ta\tb\tentailment\n")
    assert [pair.id for pair in read_nli(tmp_path / "dev.tsv")] == ["7n", "7n#2"]
    assert "skipped 1 of 3 pairs" in caplog.text


def test_race_reads_alike_from_folders_and_from_its_archive(tmp_path, caplog):
    empty = {**PASSAGE, "id": "high2.txt", "questions": [], "options": [], "answers": []}
    members = {
        "RACE/test/middle/3.txt": {**PASSAGE, "id": "middle3.txt"},
        "RACE/test/high/1.txt": PASSAGE,
        "RACE/test/high/2.txt": empty,
        "RACE/test/high/._1.txt": "what macOS adds",
        "RACE/train/high/4.txt": {**PASSAGE, "id": "high4.txt"},
    }
    for name, passage in members.items():
        toys.write_json_lines(tmp_path / name, [passage])
    packed = archive(tmp_path / "RACE.tar.gz", members)
    choices = read_race(tmp_path / "RACE/test")
    assert [(c.id, level_of(c), c.gold) for c in choices] == [
        ("high1.txt-0", "high", "C"),
        ("middle3.txt-0", "middle", "C"),
    ]
    assert "skipped 1 of 3 passages" in caplog.text
    assert read_race(packed / "test") == choices
    assert read_race(packed / "test/middle") == choices[1:]
    for whole in (packed, tmp_path / "RACE"):
        with pytest.raises(UserError, match="holds the sets train, test"):
            read_race(whole)


def test_an_archive_is_never_unpacked_and_a_damaged_one_is_named(tmp_path):
    (tmp_path / "inner").mkdir()
    packed = archive(tmp_path / "inner/RACE.tar.gz", {"../1.txt": PASSAGE})
    assert len(read_race(packed)) == 1
    assert sorted(tmp_path.rglob("*")) == [packed.parent, packed]
    packed.write_bytes(packed.read_bytes()[:60])
    with pytest.raises(UserError, match="truncated"):
        read_race(packed)


@pytest.mark.parametrize(
    ("read", "values", "message"),
    [
        (read_squad, [[]], 'there is no "data"'),
        (read_squad, [{"data": []}], "holds no examples"),
        (read_squad, [squad_with(question=None)], 'paragraph 1, question 1: "question" must be text'),
        (read_squad, [squad_with(answers=[{"text": "cat"}])], 'question 1: there is no "answer_start"'),
        (read_squad, [{"data": squad_with()["data"] * 2}], "the id q occurs twice"),
        (read_squad, [squad_with(question="?" * (2**20 + 1))], "the limit is 1,048,576"),
        (read_race, [PASSAGE, {**PASSAGE, "answers": ["E"]}], "line 2, question 1: the answer 'E'"),
        (read_race, [{**PASSAGE, "answers": []}], "line 1: there are 1 questions, 1 lists of options and 0 answers"),
        (read_race, [{**PASSAGE, "options": [["only"]]}], "the number of options is 1"),
        (read_nli, [{"sentence1": "a"}], 'line 1: there is no "sentence2"'),
        (read_nli, [{"sentence1": "a", "sentence2": "b", "gold_label": "yes"}], "line 1: 'yes' is no label"),
    ],
)
def test_a_malformed_record_is_named(tmp_path, read, values, message):
    with pytest.raises(UserError, match=f"set.json.*{message}"):
        read(toys.write_json_lines(tmp_path / "set.json", values))


@pytest.mark.parametrize("read", [read_squad, read_race, read_nli])
def test_deep_nesting_is_refused(tmp_path, read):
    (tmp_path / "set.json").write_text("[" * 200_000)
    with pytest.raises(UserError, match="nested too deeply"):
        read(tmp_path / "set.json")


def test_an_answer_must_be_where_its_offset_says(tmp_path):
    check_spans(read_squad(toys.write_json_lines(tmp_path / "set.json", [squad_with()])), "set")
    shifted = squad_with(answers=[{"text": "cat", "answer_start": 4}])
    with pytest.raises(UserError, match="question q: the passage does not have the answer 'cat' at character 4"):
        check_spans(read_squad(toys.write_json_lines(tmp_path / "set.json", [shifted])), "set")


def test_a_probing_task_needs_its_three_parts(tmp_path):
    with pytest.raises(UserError, match="holds no probing task"):
        task_files(tmp_path)
    for text, message in (("tr\tA\tone\nte\tA\ttwo\n", "has no va lines"), ("tr\tA\tone\nA\ttwo\n", "line 2")):
        (tmp_path / "task.txt").write_text(text)
        with pytest.raises(UserError, match=message):
            read_probing(tmp_path / "task.txt")


def test_the_published_files(shared_data):
    race = read_race(shared_data / "race/RACE-sample.tar.gz/test")
    assert (len(race), sum(level_of(choice) == "middle" for choice in race)) == (4934, 1436)  # Lai et al., Table 2
    (labelled,), (unlabelled,) = (read_nli(shared_data / f"mnli/glue_layout/{s}_matched.tsv") for s in ("dev", "test"))
    assert (labelled.gold, unlabelled.gold) == ("neutral", None)
    hans = read_nli(shared_data / "hans/small_heuristics_evaluation_set.txt")
    assert {pair.heuristic for pair in hans} == {"lexical_overlap", "subsequence", "constituent"}


def test_validation_is_held_out_of_training_by_passage():
    examples = [(f"passage {number // 5}", number % 35 == 0) for number in range(500)]
    split = held_out(examples, Sizes(100, 20, 0), lambda example: example[0], lambda example: example[1])
    assert (len(split["train"]), len(split["valid"]), sum(rare for _, rare in split["valid"])) == (100, 20, 4)
    assert not {passage for passage, _ in split["train"]} & {passage for passage, _ in split["valid"]}


def test_only_mnli_s_own_files_are_unpacked(tmp_path):
    archive = tmp_path / "mnli/all.zip"
    archive.parent.mkdir()
    with zipfile.ZipFile(archive, "w") as members:
        for name in ("../outside", *(f"multinli_1.0/multinli_1.0_{split}.jsonl" for split in MNLI_SETS)):
            members.writestr(name, "{}")
    unpack_mnli(archive)
    assert sorted(path.suffix for path in tmp_path.rglob("*")) == ["", ".jsonl", ".jsonl", ".jsonl", ".zip"]


def test_a_tsv_with_a_quoted_header_is_quoted_throughout(tmp_path):
    (tmp_path / "a.tsv").write_text('"sentence1"\t"sentence2"\t"Gold Label"\n"a ""b"""\t"c"\t"neutral"\n')
    assert read_nli(tmp_path / "a.tsv") == [Pair("0", 'a "b"', "c", "neutral")]
