import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.files import parquet
from tc_fairseq.files.tables import map_column, read_column


def upper(texts):
    return map(str.upper, texts)


def mapped(tmp_path, name, content, transform=upper):
    (tmp_path / name).write_bytes(content.encode())
    map_column(tmp_path / name, tmp_path / "out", "text", "new", transform)
    return (tmp_path / "out").read_bytes().decode()


def write_parquet(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'id,text\n"007","a, ""b""\nc"\n8,', 'id,text,new\n"007","a, ""b""\nc","A, ""B""\nC"\n8,,\n'),
        ("a.CSV", "\ufeffTitle\r\n Text ;n\r\na,b;1,5\r\n\r\n", "Title\r\n Text ;n;new\r\na,b;1,5;A,B\r\n"),
        ("a.csv", "text,n\na\nb,1,,\n,\n", "text,n,new\na,,A\nb,1,B\n,,\n"),
        ("a.csv", "text\na\n\nb; c\n", "text,new\na,A\n,\nb; c,B; C\n"),
        ("a.csv", "text\n", "text,new\n"),
        ("a.tsv", 'text\n"a" b, c\n"d\n', 'text\tnew\n"a" b, c\t"A" B, C\n"d\t"D\n'),
        ("a.tsv", 'text\n"""a"" b"\nc "d"\n', 'text\tnew\n"""a"" b"\t"""A"" B"\nc "d"\tC "D"\n'),
        ("a.jsonl", '{"n":1.10,"text":"\\u00e4"}\r\n\n', '{"n":1.10,"text":"\\u00e4", "new": "Ä"}\n'),
        ("a.ndjson", '{"text": null}', '{"text": null, "new": ""}\n'),
    ],
)
def test_records_stay_as_they_are_and_gain_a_column(tmp_path, name, content, expected):
    assert mapped(tmp_path, name, content) == expected


@given(rows=st.lists(st.lists(st.text('a ,;"\t\n'), min_size=2, max_size=2)), mark=st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_it_reads_back(tmp_path_factory, rows, mark):
    csv.writer(table := io.StringIO(), delimiter=mark).writerows([["id", "text"], *rows])
    output = mapped(tmp_path_factory.getbasetemp(), "a.tsv" if mark == "\t" else "a.csv", table.getvalue())
    assert list(csv.reader(io.StringIO(output), delimiter=mark))[1:] == [[*row, row[1].upper()] for row in rows]


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_parquet_keeps_its_types(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
    columns = {"n": pa.array([1, None, 3], pa.int8()), "text": ["a", None, "b"], "tags": [["x"], [], None]}
    table = pq.read_table(plain := write_parquet(tmp_path / "plain.parquet", **columns))
    pack, unpack = (gzip.compress, gzip.decompress) if suffix else (bytes, bytes)
    (path := tmp_path / f"a.parquet{suffix}").write_bytes(pack(plain.read_bytes()))
    assert list(read_column(path, "text")) == ["a", "", "b"]
    map_column(path, path, "text", "new", upper)
    assert pq.read_table(io.BytesIO(unpack(path.read_bytes()))) == table.append_column("new", [["A", "", "B"]])


def test_records_are_read_only_as_far_as_the_transform_asks(tmp_path):
    (path := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b'{"text": "a"}\n' * 3 + b"damage\n"))
    answered = []
    with pytest.raises(UserError, match="line 4: not JSON"):
        map_column(path, tmp_path / "out", "text", "new", lambda texts: (answered.append(t) or t for t in texts))
    assert answered == ["a"] * 3


def test_a_transform_may_read_ahead_and_must_answer_each_text(tmp_path):
    content = "".join(json.dumps({"text": str(number)}) + "\n" for number in range(5000))
    records = map(json.loads, mapped(tmp_path, "a.jsonl", content, list).splitlines())
    assert [record["new"] for record in records] == list(map(str, range(5000)))
    for transform in (lambda texts: list(texts)[1:], lambda texts: [*texts, ""]):
        with pytest.raises(ValueError, match="one result for each text"):
            mapped(tmp_path, "a.jsonl", content, transform)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,text\n", "has no column text.*id,body"),
        ("a.csv", "text,New\na,b\n", "already has a column new"),
        ("a.csv", "text,text\na,b\n", "2 columns named text"),
        ("a.csv", "text\na, b\n", "line 2: 2 fields"),
        ("a.tsv", "id\ttext\n1\n", "line 2: 1 fields"),
        ("a.jsonl", '{"text": "a"}\n{"body": "a"}', "line 2 has no column text. Name one of body"),
        ("a.jsonl", '{"text": "a", "new": 1}', "already has a column new"),
        ("a.jsonl", '{"text": 7}', '"text" must be text, but is 7'),
        ("a.json", '[{"text": "a"}]', "Give one object a line"),
        ("a.json", '[\n{"text": "a"}]', "takes several lines"),
        ("a.parquet", {"text": [7]}, 'row 1: "text" must be text'),
        ("a.parquet", {"text": ["a\0"]}, "holds NUL"),
        ("a.parquet", {"body": ["a"]}, "has no column text"),
        ("a.parquet", {"text": ["a"], "new": ["b"]}, "already has a column new"),
        ("a.parquet", "text\n", "is not Parquet"),
        ("a.txt", "text\n", "a table's name ends in"),
    ],
)
def test_a_bad_table_is_named_and_leaves_nothing(tmp_path, name, content, message):
    path = tmp_path / name
    path.write_text(content) if isinstance(content, str) else write_parquet(path, **content)
    with pytest.raises(UserError, match=message):
        list(read_column(path, "text", "new"))
    with pytest.raises(UserError, match=message):
        map_column(path, tmp_path / "out", "text", "new", upper)
    assert list(tmp_path.iterdir()) == [path]


def test_the_output_is_not_named_as_another_format(tmp_path):
    with pytest.raises(UserError, match=r"out\.csv would be Parquet"):
        map_column(write_parquet(tmp_path / "a.parquet", text=["a"]), tmp_path / "out.csv", "text", "new", upper)
