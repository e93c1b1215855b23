# shellcheck disable=SC2034
# This recipe's sizes and schedules. They replace those of the profile: the grammar needs only tiny models.

SENTENCES=(--train 6000 --valid 100 --test 300)
SUBWORDS=2000  # more merges than the grammar can use, so every word is one subword
RATIO=0.6
TRANSLATOR_SIZE=_small
AVERAGED_CHECKPOINTS=2
DECODING=(--beam 5 --lenpen 0.6)

MODEL=(
    --encoder-layers 2 --encoder-embed-dim 64 --encoder-ffn-embed-dim 128 --encoder-attention-heads 4
    --decoder-layers 2 --decoder-embed-dim 64 --decoder-ffn-embed-dim 128 --decoder-attention-heads 4
    --share-all-embeddings --dropout 0
)
NAT_DECODER=(--nat-layers 1 --nat-embed-dim 64 --nat-ffn-embed-dim 128 --nat-attention-heads 4)

TRANSLATION=(--max-update 600 --max-tokens 768 --lr 6e-3 --warmup-updates 100 --save-interval-updates 100)
SHORT=(--max-update 300 --save-interval-updates 50)  # what differs from that for the positive control
ETC_SUPERVISED=(--max-update 400 --max-tokens 768 --lr 6e-3 --warmup-updates 100 --save-interval-updates 100)
ITC_SUPERVISED=(--max-update 400 --max-tokens 768 --lr 6e-3 --warmup-updates 100 --save-interval-updates 100)
