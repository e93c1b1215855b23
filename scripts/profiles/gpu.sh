# shellcheck shell=bash disable=SC2034
# One GPU: small models, trained for longer on larger batches.

WORKERS=$(nproc)  # processes of fairseq-preprocess
LOADERS=2  # data-loading processes of fairseq-train
BATCH_DEVICES=1  # a batch is this many times --max-tokens, on any number of devices
NEEDS_GPU=1

TRANSLATOR_SUBWORDS=8000
COMPRESSOR_SUBWORDS=8000
ETC_RATIO=0.6
ITC_RATIO=0.4
AVERAGED_CHECKPOINTS=5
DECODING=(--beam 5 --lenpen 0.6)

# The suffix of the architecture. itc_compressor has the translator's size, since it trains that encoder.
TRANSLATOR_SIZE=_small
COMPRESSOR_SIZE=_small

MODEL=(--share-all-embeddings --dropout 0.2)
TRANSLATION=(--max-update 6000 --max-tokens 4096 --lr 2e-3 --warmup-updates 1000 --save-interval-updates 200)
ETC_DENOISING=(--max-update 1500 --max-tokens 8192 --lr 2e-3 --warmup-updates 500 --save-interval-updates 500)
ETC_SUPERVISED=(--max-update 6000 --max-tokens 16384 --lr 2e-3 --warmup-updates 1000 --save-interval-updates 200)
ITC_SUPERVISED=(--max-update 6000 --max-tokens 16384 --lr 2e-3 --warmup-updates 1000 --save-interval-updates 200)

source "$ROOT/scripts/profiles/translation/gpu.sh"
source "$ROOT/scripts/profiles/compression/gpu.sh"
source "$ROOT/scripts/profiles/readers/gpu.sh"
