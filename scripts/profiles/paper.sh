# shellcheck disable=SC2034
# Eight GPUs, with the paper's data, sizes and ratios. Like it, translators follow Vaswani et al. It gives no other
# schedule, so those are ours. docs/recipes.md lists every departure. What is not set here is as in cpu.sh.

WORKERS=$(nproc)
LOADERS=2
BATCH_DEVICES=8
NEEDS_GPU=1

TRANSLATOR_SUBWORDS=40000
COMPRESSOR_SUBWORDS=32000
DECODING=(--beam 4 --lenpen 0.6)

TRANSLATOR_SIZE=""
COMPRESSOR_SIZE=_big

TRANSLATION=(--max-update 200000 --max-tokens 4096 --lr 7e-4 --warmup-updates 4000 --save-interval-updates 2000
    --adam-eps 1e-9)
ETC_DENOISING=(--max-update 100000 --max-tokens 4096 --lr 5e-4 --warmup-updates 4000 --save-interval-updates 2000)
ETC_SUPERVISED=(--max-update 30000 --max-tokens 4096 --lr 3e-4 --warmup-updates 4000 --save-interval-updates 1000)
ITC_SUPERVISED=(--max-update 30000 --max-tokens 4096 --lr 5e-4 --warmup-updates 4000 --save-interval-updates 1000)

## translation: the WMT14, IWSLT15 and evidence recipes

NEWS_CRAWL_YEARS=({2007..2017})
EN_DE_GIGABYTES=600 EN_FR_GIGABYTES=700 IWSLT_GIGABYTES=250

BIG_SIZE=_big
BIG=(--dropout 0.3 --lr 5e-4)
BIG_TRANSLATION=(--max-update 300000)
# The paper gives no values for IWSLT's 200,000 pairs, so these are ours.
IWSLT_SUBWORDS=16000
IWSLT=(--max-update 12000 --dropout 0.3 --save-interval-updates 200)
ADAPTATION=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 4096)

EVIDENCE=()
WIDE=(--encoder-ffn-embed-dim 3072)
LONG=(--max-update 260000)
CONTROL_SEEDS=3

## compression: the compressor recipes

BART=facebook/bart-large
BART_SIZE=_bart_large
FINE_TUNING=(--lr 3e-5 --lr-scheduler polynomial_decay --clip-norm 0.1 --save-interval-updates 2000)
COMPRESSING=(--precision bfloat16)
ETC_SEARCH=(--coverage 0.2)

SENTENCE_BART_DENOISING=(--max-update 200000 --total-num-update 200000 --warmup-updates 4000 --max-tokens 4096)
SENTENCE_BART_SUPERVISED=(--max-update 20000 --total-num-update 20000 --warmup-updates 500 --max-tokens 4096)
SENTENCE_DENOISING=("${ETC_DENOISING[@]}")
SENTENCE_SUPERVISED=("${ETC_SUPERVISED[@]}")

PARAGRAPH_BEAM=5
PARAGRAPH_BART_DENOISING=(--max-update 50000 --total-num-update 50000 --warmup-updates 2000 --max-tokens 4096)
PARAGRAPH_BART_SUPERVISED=(--max-update 20000 --total-num-update 20000 --warmup-updates 500 --max-tokens 4096)
PARAGRAPH_DENOISING=("${ETC_DENOISING[@]}")
PARAGRAPH_SUPERVISED=("${ETC_SUPERVISED[@]}")

ASIDES=(--max-update 2000 --total-num-update 2000 --warmup-updates 200 --max-tokens 4096)
GENERAL=(--max-update 2000 --total-num-update 2000 --warmup-updates 200 --max-tokens 4096)
DISTILLED_LINES=10000000
DISTILLATION=("${ITC_SUPERVISED[@]}")

## readers: SQuAD, RACE and MNLI

ALBERT=albert/albert-xxlarge-v2
BERT=google-bert/bert-large-uncased
SENTENCE_PAIRS=gigaword
READER_PREDICTION=(--precision float32)
READER_ETC=(--compressor-beam 5)

ITC_PARAGRAPHS=cnndm
READER_ITC=(--max-seq-len 512 --max-update 20000 --max-tokens 1024 --update-freq 4 --lr 3e-5 --warmup-updates 2000
    --save-interval-updates 2000)
READER_DENOISING=(--max-update 20000)

SQUAD_SIZES=(0 3000 0)
RACE_SIZES=(0 2000 0)
MNLI_SIZES=(0 5000 0)

SQUAD=(--max-seq-len 512 --max-update 6000 --batch-size 2 --update-freq 4 --lr 3e-5 --warmup-updates 600
    --save-interval-updates 1000)
RACE=(--max-seq-len 512 --max-update 12000 --batch-size 1 --update-freq 4 --lr 1e-5 --warmup-updates 1000
    --save-interval-updates 1000)
MNLI=(--max-seq-len 512 --max-update 10000 --batch-size 8 --update-freq 2 --lr 3e-5 --warmup-updates 1000
    --save-interval-updates 1000)
RACE_AFTER_NLI=""
PROBING=()
