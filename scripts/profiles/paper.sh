# shellcheck shell=bash disable=SC2034
# Eight GPUs and a corpus the size of WMT14. The sizes and the translator's schedule are the paper's; the
# compressors' schedules are ours.

WORKERS=$(nproc)  # processes of fairseq-preprocess
LOADERS=2  # data-loading processes of fairseq-train
BATCH_DEVICES=8  # a batch is this many times --max-tokens, on any number of devices
NEEDS_GPU=1

TRANSLATOR_SUBWORDS=40000
COMPRESSOR_SUBWORDS=32000
ETC_RATIO=0.6
ITC_RATIO=0.4
AVERAGED_CHECKPOINTS=5
DECODING=(--beam 5 --lenpen 0.6)

# The suffix of the architecture. itc_compressor has the translator's size, since it trains that encoder.
TRANSLATOR_SIZE=""
COMPRESSOR_SIZE=_big

MODEL=(--share-all-embeddings --dropout 0.1)
TRANSLATION=(--max-update 200000 --max-tokens 4096 --lr 7e-4 --warmup-updates 4000 --save-interval-updates 2000)
ETC_DENOISING=(--max-update 100000 --max-tokens 4096 --lr 5e-4 --warmup-updates 4000 --save-interval-updates 2000)
ETC_SUPERVISED=(--max-update 30000 --max-tokens 4096 --lr 3e-4 --warmup-updates 4000 --save-interval-updates 1000)
ITC_SUPERVISED=(--max-update 30000 --max-tokens 4096 --lr 5e-4 --warmup-updates 4000 --save-interval-updates 1000)

source "$ROOT/scripts/profiles/translation/paper.sh"
source "$ROOT/scripts/profiles/compression/paper.sh"
source "$ROOT/scripts/profiles/readers/paper.sh"
