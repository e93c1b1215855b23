"""A Hugging Face model that labels each token as kept or dropped, such as LLMLingua-2, as ITC's fertility predictor."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tc_fairseq.checkpoints.checkpoint import SavedModel
from tc_fairseq.checkpoints.export import reader_folder
from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.spec import READER_COMPRESSION
from tc_fairseq.pretrained.encoder import load_encoder
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.text.length import DEFAULT_RATIO

HEAD = "ForTokenClassification"
CURE = (
    "To compress, name a model that scores words to keep, such as "
    "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank, or a summariser, such as facebook/bart-large-cnn."
)
# What transformers' classes are for, by the ends of their names.
_OTHER_PURPOSES = {
    "ForSequenceClassification": "gives a whole text one label, as for sentiment or entailment",
    "ForMultipleChoice": "chooses among answers",
    "ForQuestionAnswering": "answers questions",
    "ForMaskedLM": "is only pretrained, and was never tuned to a task",
    "ForPreTraining": "is only pretrained, and was never tuned to a task",
}
_KEEP = re.compile(r"(label_)?1|true|keep|kept|preserve|retain", re.IGNORECASE)


def check_purpose(repository: Repository) -> None:
    """Refuse, by its config.json alone, a model that has learnt neither to write nor to select text."""
    values = repository.json("config.json")
    bare = re.sub(r"[-_]", "", f"{values.get('model_type')}model")
    for architecture in values.get("architectures") or ():
        if architecture.lower() == bare:
            raise UserError(f"{repository} is a bare {architecture}, never tuned to compress or translate. {CURE}")
        for ending, purpose in _OTHER_PURPOSES.items():
            if architecture.endswith(ending):
                raise UserError(f"{repository} {purpose}. {CURE}")


def is_token_classifier(repository: Repository) -> bool:
    architectures = repository.json("config.json").get("architectures") or ()
    return any(architecture.endswith(HEAD) for architecture in architectures)


def from_repository(repository: Repository) -> ModelFolder:
    name = str(repository)
    keep = _keep_label(repository.json("config.json"), name)
    pretrained, weights, whole, _ = load_encoder(name, head=HEAD, called=name)
    head = {key for key in whole.state_dict() if not key.startswith(f"{whole.base_model_prefix}.")}
    if head != {"classifier.weight", "classifier.bias"}:
        raise UserError(f"{name} has more than one linear layer on its encoder, and cannot be imported. {CURE}")
    # A softmax over two logits is the sigmoid of their difference.
    for key, tensor in whole.classifier.state_dict().items():
        weights[f"encoder.manner.fertility_predictor.{key}"] = (tensor[keep] - tensor[1 - keep])[None]

    options = {"encoder": name, "nat_layers": 0, "max_seq_len": pretrained.positions}
    config = ReaderConfig.of(READER_COMPRESSION, options | {"compression_ratio": DEFAULT_RATIO})
    folder = reader_folder(SavedModel(ReaderSpec(READER_COMPRESSION, config, pretrained), weights))
    return replace(folder, settings=replace(folder.settings, fill=True, split_sentences=False, keep_above=0.5))


def _keep_label(values: Mapping[str, Any], name: str) -> int:
    """Which of the two labels means that a token stays. transformers saves no names where they are its defaults."""
    labels = values.get("id2label") or {number: f"LABEL_{number}" for number in range(values.get("num_labels", 2))}
    keeping = [int(number) for number, label in labels.items() if _KEEP.fullmatch(str(label))]
    if len(labels) != 2 or len(keeping) != 1:
        shown = ", ".join(map(str, list(labels.values())[:4])) + ", ..." * (len(labels) > 4)
        raise UserError(f"{name} tags words with {len(labels)} labels ({shown}), not as kept or dropped. {CURE}")
    return keeping[0]
