"""Print each line of a file with its backbone and its translation: python show.py MODEL FILE."""

import sys
from pathlib import Path

import tc_fairseq

if __name__ == "__main__":
    translator = tc_fairseq.Model(sys.argv[1])
    sources = Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()
    assert translator.compressor, "this translator holds no compressor"
    backbones = translator.compressor.compress(sources)
    translations = translator.translate(sources, compressions=backbones)
    for source, backbone, translation in zip(sources, backbones, translations, strict=True):
        print(f"\nsource       {source}\nbackbone     {backbone}\ntranslation  {translation}")
