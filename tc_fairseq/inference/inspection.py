"""What goes on inside a compressor or a translator for one sentence, word by word."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import compress, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tc_fairseq.errors import UserError
from tc_fairseq.inference.fertility import scored_lines
from tc_fairseq.inference.model import Model
from tc_fairseq.inference.selecting import selected
from tc_fairseq.networks import generation
from tc_fairseq.networks.itc_compressor import ItcCompressor
from tc_fairseq.networks.network import Network
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.nn.attention import MemoryAttention
from tc_fairseq.nn.batches import padded
from tc_fairseq.text.alignment import kept_words, spellings
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import EOS, Vocabulary

MOST_SUBWORDS = 200  # a map of more is past reading


class Text(NamedTuple):
    tokens: list[int]
    words: list[str]
    spans: list[slice]  # of each word's tokens

    @classmethod
    def of(cls, vocabulary: Vocabulary, pieces: Sequence[str]) -> Text:
        tokens = vocabulary.encode(pieces)
        spans = [slice(*span) for span in pairwise([0, *vocabulary.word_ends(tokens)])]
        return cls(tokens, [vocabulary.marking.join(pieces[span]) for span in spans], spans)

    @classmethod
    def written(cls, vocabulary: Vocabulary, tokens: Sequence[int]) -> Text:
        return cls.of(vocabulary, [vocabulary.symbols[token] for token in tokens])._replace(tokens=list(tokens))

    def means(self, values: Tensor) -> list[float]:
        return [float(values[span].mean()) for span in self.spans]


class Map(NamedTuple):
    """Attention: each row's share for each column. What a row lacks of 1 went to sentence marks and a prefix."""

    title: str
    rows: list[str]
    columns: list[str]
    shares: list[list[float]]

    @classmethod
    def of(cls, title: str, rows: Text, columns: Text, shares: Tensor) -> Map:
        cells = [[float(shares[row, column].sum(1).mean()) for column in columns.spans] for row in rows.spans]
        return cls(title, rows.words, columns.words, cells)


@dataclass
class View:
    source: list[str]
    output: list[str] = field(default_factory=list)
    backbone: list[str] | None = None
    kept: list[bool] | None = None  # for each source word, as is the next
    fertility: list[float] | None = None
    gate: list[float] | None = None  # for each output word: the backbone's share, over all gates and dimensions
    maps: list[Map] = field(default_factory=list)


def inspect(model: Model, line: str, compression: str | None = None) -> View:
    """`compression` takes the place of the model's own compressor."""
    if isinstance(model.spec, ReaderSpec):
        model.compressions_for([line], None if compression is None else [compression])
        return _selection(model, line)
    source = _read(model, line)
    view, given = View(source.words), model.compressions_for([line], None if compression is None else [compression])
    if not source.tokens:
        return view
    with model.replicas.borrowed() as (network, device):
        tokens = padded([source.tokens]).to(device)
        backbone = _own_backbone(network, model, source, tokens, view) if given is None else _read(model, *given)
        if isinstance(network, Seq2Seq):
            output = _decode(network, model, source, tokens, backbone, view)
        else:
            output = Text.written(model.spec.target, network.compress(tokens, model.settings.ratio)[0][0].tokens)
    view.output = output.words
    if backbone is not None:
        view.backbone = backbone.words
    if view.kept is None and (short := output if model.settings.task == COMPRESSION else backbone) is not None:
        view.kept = kept_words(spellings(source.words), spellings(short.words))
    return view


def _selection(model: Model, line: str) -> View:
    """Of a compressor on a pretrained encoder."""
    (scored,) = scored_lines(model, [line])
    (result,) = selected(model, [scored], model.tally, ratio=model.settings.ratio)
    starts = {span["start"] for span in result.kept or ()}
    units, kept = [line[start:end] for start, end in scored.units], [start in starts for start, _ in scored.units]
    return View(units, output=list(compress(units, kept)), kept=kept, fertility=scored.fertility)


def _read(model: Model, line: str) -> Text:
    text = Text.of(model.spec.source, model.segment(line))
    if len(text.tokens) > (most := min(MOST_SUBWORDS, model.spec.config.max_source_positions - 1)):
        raise UserError(f"a line to inspect may have {most} subwords, but one has {len(text.tokens):,}. Shorten it.")
    return text


def _own_backbone(network: Network, model: Model, source: Text, tokens: Tensor, view: View) -> Text | None:
    """The words that a joint manner picks. For ITC, note their fertility."""
    manner, ratio = network.encoder.manner, model.settings.ratio
    chosen = manner.explain(network.encoder.base(tokens), ratio) if manner and ratio else None
    if chosen is None:
        return None
    if isinstance(network, ItcCompressor):  # for which the budget is a cap, and not a quota
        encoded, _, keep = network.select(tokens, ratio)
        chosen = chosen._replace(tokens=encoded.tokens[keep].tolist(), keep=keep[0])
    backbone = Text.written(chosen.vocabulary, chosen.tokens)
    if chosen.fertility is None or chosen.keep is None:
        return backbone
    own = slice(-tokens.shape[1], -1)  # without the sentence marks
    view.fertility = source.means(chosen.fertility[own].sigmoid())
    view.kept = list(map(bool, source.means(chosen.keep[own].float())))
    return backbone._replace(words=list(compress(source.words, view.kept)))


def _decode(network: Seq2Seq, model: Model, source: Text, tokens: Tensor, backbone: Text | None, view: View) -> Text:
    """Search as usual. Then read the output again, and watch the gates and the top layer's attention."""
    config, ratio = model.spec.config, model.settings.ratio
    given = padded([backbone.tokens]).to(tokens.device) if backbone and config.manner_class.reads_compressions else None
    if model.settings.task == COMPRESSION:
        found = generation.compress([network], tokens, ratio, model.search)
    else:
        found = generation.translate([network], tokens, model.search, given)
    output = Text.written(model.spec.target, found[0][0].tokens)

    gates = [layer.gate.project for layer in network.decoder.stack.layers if len(layer.reading) == 2]
    with _watching([network.decoder.stack.layers[-1], network.encoder.fusion], gates) as (attention, logits):
        previous = tokens.new_tensor([[EOS, *output.tokens]])
        network(tokens, previous, given, tokens.new_tensor([budget(len(source.tokens), ratio)]))

    prefix = network.decoder.source_start  # which a compression has too, if it comes as text
    backbone_prefix = 0 if given is None else prefix
    if backbone is not None and config.fusion in ("bef", "bbf"):
        shares = attention.pop(0)[prefix:, backbone_prefix:]
        if backbone.tokens:  # an empty one bypasses fusion
            view.maps.append(Map.of("Fusion: the source reads the backbone (Eq. 16)", source, backbone, shares))
    bos = int(config.bos_token)
    view.maps.append(Map.of("The decoder reads the source", output, source, attention[0][bos:, prefix:]))
    if backbone is not None and backbone.tokens and logits:
        name, second = ("backbone", backbone) if config.fusion == "bdf" else ("fused source", source)
        start = backbone_prefix if config.fusion == "bdf" else prefix
        view.maps.append(Map.of(f"The decoder reads the {name}", output, second, attention[1][:, start:]))
        view.gate = output.means(1 - torch.stack(logits).sigmoid().mean((0, 2)))
    return output


@contextmanager
def _watching(
    parents: list[nn.Module | None], gates: Sequence[nn.Module]
) -> Iterator[tuple[list[Tensor], list[Tensor]]]:
    """Collect, in the order of their calls, the weights of every attention over a memory, and the gates' logits."""
    attention: list[Tensor] = []
    logits: list[Tensor] = []
    with ExitStack() as hooks:
        for module in (module for parent in parents if parent for module in parent.modules()):
            if isinstance(module, MemoryAttention):
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda m, x: attention.append(m.shares(*x[:3])[0]))
                )
        for gate in gates:
            hooks.enter_context(gate.register_forward_hook(lambda _, x, y: logits.append(y)))
        yield attention, logits
