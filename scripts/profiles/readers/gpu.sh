# shellcheck shell=bash disable=SC2034
# Readers on one GPU: base models, and at most one pass over the data.

ALBERT=albert/albert-base-v2
BERT=google-bert/bert-base-uncased
READER_PREDICTION=(--precision bfloat16)
READER_ETC=(--compressor-beam 1 --compressor-precision bfloat16)

ITC_PARAGRAPHS=cnndm  # the recipe whose pairs ITC's first stage learns from for SQuAD and RACE
READER_ITC=(--max-update 2000 --max-tokens 8192 --lr 1e-4 --warmup-updates 200 --save-interval-updates 1000)

# Examples to train, validate and test on; 0 is all.
SQUAD_SIZES=(0 500 0)
RACE_SIZES=(0 500 0)
MNLI_SIZES=(0 1000 0)

SQUAD=(--max-seq-len 384 --max-update 4000 --batch-size 32 --lr 5e-5 --warmup-updates 400 --save-interval-updates 1000)
RACE=(--max-seq-len 384 --max-update 2500 --batch-size 16 --lr 2e-5 --warmup-updates 250 --save-interval-updates 1000)
MNLI=(--max-seq-len 128 --max-update 3000 --batch-size 128 --lr 3e-5 --warmup-updates 300 --save-interval-updates 1000)
RACE_AFTER_NLI=""
PROBING=(--limit 10000)
