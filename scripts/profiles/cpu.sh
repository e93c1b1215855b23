# shellcheck shell=bash disable=SC2034
# Two cores: small models.

WORKERS=1  # processes of fairseq-preprocess
LOADERS=0  # data-loading processes of fairseq-train
BATCH_DEVICES=1  # a batch is this many times --max-tokens, on any number of devices
NEEDS_GPU=0

TRANSLATOR_SUBWORDS=4000
COMPRESSOR_SUBWORDS=4000
ETC_RATIO=0.6
ITC_RATIO=0.4
AVERAGED_CHECKPOINTS=5
DECODING=(--beam 5 --lenpen 0.6)

# The suffix of the architecture. itc_compressor has the translator's size, since it trains that encoder.
TRANSLATOR_SIZE=_small
COMPRESSOR_SIZE=_small

MODEL=(--share-all-embeddings --dropout 0.1)
TRANSLATION=(--max-update 2000 --max-tokens 2048 --lr 2e-3 --warmup-updates 400 --save-interval-updates 100)
ETC_DENOISING=(--max-update 500 --max-tokens 2048 --lr 2e-3 --warmup-updates 200 --save-interval-updates 250)
ETC_SUPERVISED=(--max-update 2500 --max-tokens 4096 --lr 2e-3 --warmup-updates 400 --save-interval-updates 100)
ITC_SUPERVISED=(--max-update 5000 --max-tokens 4096 --lr 2e-3 --warmup-updates 400 --save-interval-updates 100)

source "$ROOT/scripts/profiles/translation/cpu.sh"
source "$ROOT/scripts/profiles/compression/cpu.sh"
source "$ROOT/scripts/profiles/readers/cpu.sh"
