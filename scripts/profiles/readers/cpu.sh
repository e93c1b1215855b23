# shellcheck shell=bash disable=SC2034
# Readers on two cores: about one pass over a subset.

ALBERT=albert/albert-base-v2
BERT=google-bert/bert-base-uncased
READER_PREDICTION=(--precision bfloat16)
READER_ETC=(--compressor-beam 1 --compressor-precision int8)

# ITC's first stage. In so few updates a new NAT decoder needs a learning rate that would wreck the encoder.
ITC_PARAGRAPHS=google_compression  # the recipe whose pairs it learns from for SQuAD and RACE
READER_ITC=(--freeze-encoder --nat-layers 2 --nat-embed-dim 256 --nat-ffn-embed-dim 512 --nat-attention-heads 4
    --max-update 300 --batch-size 16 --lr 2e-3 --warmup-updates 30)

# Examples to train, validate and test on; 0 is all.
SQUAD_SIZES=(1400 120 1000)
RACE_SIZES=(216 20 400)
MNLI_SIZES=(9600 300 2000)

SQUAD=(--max-seq-len 256 --max-update 190 --batch-size 8 --lr 5e-5 --warmup-updates 19)
RACE=(--max-seq-len 128 --max-update 36 --batch-size 6 --lr 1e-5 --warmup-updates 4 --dropout 0)
MNLI=(--max-seq-len 128 --max-update 600 --batch-size 16 --lr 3e-5 --warmup-updates 40)
# From the bare encoder, so few questions leave a RACE reader at chance. Each starts from its like in the nli recipe.
RACE_AFTER_NLI=yes
PROBING=(--limit 700)
