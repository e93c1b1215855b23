# shellcheck shell=bash disable=SC2034
# Readers on eight GPUs. The encoders, the NAT decoder and the length are the paper's. It gives no schedules, so these
# are ours. Batch sizes are for each GPU.

ALBERT=albert/albert-xxlarge-v2
BERT=google-bert/bert-large-uncased
READER_PREDICTION=(--precision float32)
READER_ETC=(--compressor-beam 5)

ITC_PARAGRAPHS=cnndm  # the recipe whose pairs ITC's first stage learns from for SQuAD and RACE
READER_ITC=(--max-seq-len 512 --max-update 20000 --max-tokens 1024 --update-freq 4 --lr 3e-5 --warmup-updates 2000
    --save-interval-updates 2000)

# Examples to train, validate and test on; 0 is all.
SQUAD_SIZES=(0 3000 0)
RACE_SIZES=(0 2000 0)
MNLI_SIZES=(0 5000 0)

SQUAD=(--max-seq-len 512 --max-update 8000 --batch-size 2 --update-freq 3 --lr 3e-5 --warmup-updates 800
    --save-interval-updates 1000)
RACE=(--max-seq-len 512 --max-update 12000 --batch-size 1 --update-freq 4 --lr 1e-5 --warmup-updates 1000
    --save-interval-updates 1000)
MNLI=(--max-seq-len 512 --max-update 10000 --batch-size 8 --update-freq 2 --lr 3e-5 --warmup-updates 1000
    --save-interval-updates 1000)
RACE_AFTER_NLI=""
PROBING=()
