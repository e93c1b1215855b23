"""WMT14's files: where they are published, and how to get at them in their archives or loose."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from tc_fairseq.corpora import hub
from tc_fairseq.corpora.layout import existing, variants
from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import open_archive
from tc_fairseq.files.downloads import fetch
from tc_fairseq.files.packing import plain_name

URL = "https://www.statmt.org"

# archive: its training files' names, without their language
_BOTH = {
    "wmt13/training-parallel-europarl-v7.tgz": "europarl-v7.{0}-en.{1}",
    "wmt13/training-parallel-commoncrawl.tgz": "commoncrawl.{0}-en.{1}",
    "wmt14/training-parallel-nc-v9.tgz": "news-commentary-v9.{0}-en.{1}",
}
TRAINING = {
    "de": _BOTH,
    "fr": {
        **_BOTH,
        "wmt13/training-parallel-un.tgz": "undoc.2000.fr-en.{1}",
        "wmt10/training-giga-fren.tar": "giga-fren.release2.fixed.{1}.gz",
    },
}
DEV, TEST = "wmt14/dev.tgz", "wmt14/test-full.tgz"  # test-filtered.tgz has 2,737 of the 3,003 lines
DEV_YEARS = {"de": [2013], "fr": [2012, 2013]}

# As TensorFlow Datasets records them, and sacreBLEU for the test set.
CHECKSUMS = {
    "training-parallel-europarl-v7.tgz": "sha256:0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
    "training-parallel-commoncrawl.tgz": "sha256:c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
    "training-parallel-nc-v9.tgz": "sha256:cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485",
    "test-full.tgz": "md5:a8cd784e006feb32ac6f3d9ec7eb389a",
}

Sides = list[Path]  # English and the other language, or one of the hub's tables, which holds both


def files(data: Path, language: str, split: str, scratch: Path) -> Iterator[Sides]:
    """From the hub's tables, the archives in DATA/wmt, or else DATA/wmt/en-LANGUAGE. It unpacks into `scratch`."""
    sides, loose = ("en", language), data / f"wmt/en-{language}"
    held_out = {
        "valid": [(DEV, [f"newstest{year}.{side}" for side in sides]) for year in DEV_YEARS[language]],
        "test": [(TEST, [f"newstest2014-{language}en-src.en.sgm", f"newstest2014-{language}en-ref.{language}.sgm"])],
    }
    training = [
        (archive, [name.format(language, side) for side in sides]) for archive, name in TRAINING[language].items()
    ]
    configs = f"{language}-en", loose.name
    if hub.shards(data / "wmt", "train", *configs):
        yield from ([shard] for shard in hub.need_shards(data / "wmt", hub.SPLITS[split], *configs))
    elif not loose.is_dir() or (data / "wmt" / Path(TEST).name).exists():
        for archive, names in held_out.get(split, training):
            yield unpack(data / "wmt" / Path(archive).name, names, scratch)
    elif split in held_out:
        yield from ([existing(loose / name) for name in names] for _, names in held_out[split])
    else:
        reserved = tuple(f"newstest{year}" for year in [*DEV_YEARS[language], 2014])  # in whatever form
        for stem in sorted({plain_name(path).removesuffix(".en") for path in variants(loose, "*.en")}):
            if not stem.startswith(reserved):
                yield [existing(loose / f"{stem}.{side}") for side in sides]


def unpack(archive: Path, names: list[str], folder: Path) -> Sides:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with open_archive(existing(archive)) as members:
        for member, file in members:
            if member.name in names:
                with (folder / member.name).open("wb") as target:
                    shutil.copyfileobj(file, target)
    if missing := [name for name in names if not (folder / name).exists()]:
        raise UserError(f"{archive} lacks {missing[0]}, so it is incomplete or not WMT14's. Get it again.")
    return [folder / name for name in names]


def urls(language: str, site: str) -> list[str]:
    return [f"{site}/{path}" for path in (DEV, TEST, *TRAINING[language])]


def download(output: Path, language: str, url: str = URL) -> None:
    """Download the archives of WMT14 from its site, or from a mirror, which may hold a sample and has no checksums."""
    for address in urls(language, url):
        fetch(address, output / "wmt", CHECKSUMS.get(Path(address).name) if url == URL else None)
