import pytest

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines
from tc_fairseq.files.sgml import read_segments

SGML = '<refset>\n<doc id="a">\n<seg id="1">One.</seg>\n{}\n</doc>\n</refset>'


def segments(tmp_path, text):
    write_lines(tmp_path / "test.sgm.gz", [text])
    return list(read_segments(tmp_path / "test.sgm.gz"))


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<seg\nid="2"> A wrapped\r\nsegment. </seg>', ["A wrapped segment."]),
        ("<p><SEG id=2>a</SEG><seg>b</seg></p>", ["a", "b"]),
        ('<seg id="2"/><seg id="3"></seg>', ["", ""]),
        ("<seg>It&#39;s &#x27;&quot;&auml;&amp;lt;</seg>", ["It's '\"ä&lt;"]),
        ("<seg>R&D &copy &notable; 1 < 2</seg>", ["R&D &copy &notable; 1 < 2"]),
        ("<!-- <seg>no</seg> --><seg><![CDATA[a &amp; b]]></seg>", ["a &amp; b"]),
    ],
)
def test_segments_are_whole_and_decoded(tmp_path, markup, expected):
    assert segments(tmp_path, SGML.format(markup)) == ["One.", *expected]


@pytest.mark.parametrize(
    ("markup", "message"),
    [("<seg>a\n<seg>b</seg>", "line 4: <seg> is never closed"), ("a</seg>", "line 4: </seg> closes nothing")],
)
def test_a_broken_segment_is_named(tmp_path, markup, message):
    with pytest.raises(UserError, match=message):
        segments(tmp_path, SGML.format(markup))


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    text = SGML.format("<seg>Two.</seg>")
    for end in range(len(text)):
        with pytest.raises(UserError, match=r"never closed|cut off"):
            segments(tmp_path, text[:end])
