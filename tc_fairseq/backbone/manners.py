"""The manners, by the names that `--manner` takes."""

from tc_fairseq.backbone.etc_joint import EtcJoint
from tc_fairseq.backbone.etc_pipeline import EtcPipeline
from tc_fairseq.backbone.itc import Itc
from tc_fairseq.backbone.itc_pretrained import ItcPretrained
from tc_fairseq.backbone.manner import Manner

MANNERS: dict[str, type[Manner]] = {
    "etc_pipeline": EtcPipeline,
    "etc_joint": EtcJoint,
    "itc": Itc,
    "itc_pretrained": ItcPretrained,
}
