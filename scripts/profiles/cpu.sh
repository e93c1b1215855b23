# shellcheck disable=SC2034
# Two cores: small models, BART base and ALBERT base, and minutes of training for each.
# These are also the defaults of every other profile, which sets only what differs.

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

## translation: the WMT14, IWSLT15 and evidence recipes

WMT_URL=https://www.statmt.org
NEWS_CRAWL_YEARS=()
EN_DE_GIGABYTES=10 EN_FR_GIGABYTES=10 IWSLT_GIGABYTES=10

BIG_SIZE=_small
BIG=(--encoder-ffn-embed-dim 1024)
BIG_TRANSLATION=()  # what ITC's first stage does not share
IWSLT_SUBWORDS=4000
IWSLT=(--max-update 1000)
ADAPTATION=(--max-update 30 --total-num-update 30 --warmup-updates 3 --max-tokens 1024)

# The evidence recipe. Its controls match bbf's parameters (WIDE) and its wall time (LONG).
# The learning rate falls to zero, so no system needs the average of several checkpoints, which are large with BART.
EVIDENCE=(--max-update 1500 --lr-scheduler cosine --validate-interval-updates 250 --save-interval-updates 0)
WIDE=(--encoder-ffn-embed-dim 1068)
LONG=(--max-update 2300)
CONTROL_SEEDS=1  # how many of the seeds the systems outside `main` get
BACKBONE=(--compression-ratio 0.4)  # of itc_pretrained
WITH_BART=(--save-interval-updates 0)  # etc_joint, each of whose checkpoints takes 600 MB
SHORT=()  # what differs from EVIDENCE for the positive control; and next, on 5,000 pairs
FEW=(--max-update 1000 --warmup-updates 200 --dropout 0.3)
FEW_SUBWORDS=2000
NEWS_TRANSLATOR=google-t5/t5-small
NEWS_PAIRS=20000  # 0 is all
NEWS=(--max-update 300 --max-tokens 1024 --lr 3e-4 --lr-scheduler cosine --warmup-updates 30 --fusion-warmup-updates 30
    --clip-norm 1 --validate-interval-updates 150)

## compression: the compressor recipes

BART=facebook/bart-base
BART_SIZE=_bart_base
FINE_TUNING=(--lr 1e-4 --lr-scheduler polynomial_decay --clip-norm 1 --disable-validation --keep-interval-updates 1)
COMPRESSING=(--precision int8)
ETC_SEARCH=()  # options of the export, for the paper's ETC compressors
PLANNED_SEARCH=(--beam 4)  # and for those with length control

SENTENCE_RATIO=0.6
SENTENCE_LEVEL=(--max-source-positions 128 --max-target-positions 128)
SENTENCE_BEAM=5
SENTENCE_BART_DENOISING=(--max-update 30 --total-num-update 30 --warmup-updates 3 --max-tokens 1024)
SENTENCE_BART_SUPERVISED=(--max-update 60 --total-num-update 60 --warmup-updates 6 --max-tokens 1024)
SENTENCE_DENOISING=(--max-update 200 --max-tokens 2048 --lr 2e-3 --warmup-updates 100)
SENTENCE_SUPERVISED=(--max-update 400 --max-tokens 2048 --lr 2e-3 --warmup-updates 100)

PARAGRAPH_RATIO=0.3
PARAGRAPH_LEVEL=(--paragraphs --truncate-source)
PARAGRAPH_BEAM=1
PARAGRAPH_BART_DENOISING=(--max-update 20 --total-num-update 20 --warmup-updates 2 --max-tokens 1024)
PARAGRAPH_BART_SUPERVISED=(--max-update 50 --total-num-update 50 --warmup-updates 5 --max-tokens 2048)
PARAGRAPH_DENOISING=(--max-update 100 --max-tokens 2048 --lr 2e-3 --warmup-updates 50)
PARAGRAPH_SUPERVISED=(--max-update 150 --max-tokens 2048 --lr 2e-3 --warmup-updates 50)

ASIDES=(--max-update 100 --total-num-update 100 --warmup-updates 10 --max-tokens 1024)
HEADLINE_RATIOS=(0.3 0.45)  # of the noise, and of the compressor
SUMMARY_RATIOS=(0.5 0.5)
SCORER_ENCODER=sentence-transformers/all-MiniLM-L6-v2
SCORER_RATIO=0.7  # only a cap: itc_pretrained stops at its threshold
SCORER=(--max-update 3500 --max-tokens 1800 --lr 3e-4 --warmup-updates 100 --no-encoder-dropout
    --save-interval-updates 500)
SCORER_FINISH=(--max-update 150 --max-tokens 1800 --lr 6e-5 --warmup-updates 10)  # one pass over 8,000 cased pairs
GENERAL=(--max-update 700 --total-num-update 700 --warmup-updates 50 --max-tokens 1024 --save-interval-updates 250)
DISTILLED_LINES=20000
DISTILLATION=(--max-update 600 --max-tokens 2048 --lr 2e-3 --warmup-updates 200)

## readers: SQuAD, RACE and MNLI

ALBERT=albert/albert-base-v2
BERT=google-bert/bert-base-uncased
SENTENCE_PAIRS=google_compression  # the recipe whose pairs the compressors learn from for MNLI
READER_PREDICTION=(--precision bfloat16)
READER_ETC=(--compressor-beam 1 --compressor-precision int8)

# ITC's first stage. In so few updates a new NAT decoder needs a learning rate that would wreck the encoder.
ITC_PARAGRAPHS=google_compression  # the recipe whose pairs it learns from for SQuAD and RACE
READER_ITC=(--freeze-encoder --nat-layers 2 --nat-embed-dim 256 --nat-ffn-embed-dim 512 --nat-attention-heads 4
    --max-update 300 --batch-size 16 --lr 2e-3 --warmup-updates 30)
READER_DENOISING=()  # if it is to denoise first, what differs for that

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
