# shellcheck disable=SC2034
# One GPU: the models of cpu.sh, trained for longer on larger batches.

WORKERS=$(nproc)
LOADERS=2
NEEDS_GPU=1

TRANSLATOR_SUBWORDS=8000
COMPRESSOR_SUBWORDS=8000

MODEL=(--share-all-embeddings --dropout 0.2)
TRANSLATION=(--max-update 6000 --max-tokens 4096 --lr 2e-3 --warmup-updates 1000 --save-interval-updates 200)
ETC_DENOISING=(--max-update 1500 --max-tokens 8192 --lr 2e-3 --warmup-updates 500 --save-interval-updates 500)
ETC_SUPERVISED=(--max-update 6000 --max-tokens 16384 --lr 2e-3 --warmup-updates 1000 --save-interval-updates 200)
ITC_SUPERVISED=(--max-update 6000 --max-tokens 16384 --lr 2e-3 --warmup-updates 1000 --save-interval-updates 200)

## translation: the WMT14, IWSLT15 and evidence recipes

EN_DE_GIGABYTES=40 EN_FR_GIGABYTES=150 IWSLT_GIGABYTES=20

BIG_SIZE=""
BIG=(--lr 7e-4)
IWSLT_SUBWORDS=8000
IWSLT=(--dropout 0.3)
ADAPTATION=(--max-update 300 --total-num-update 300 --warmup-updates 30 --max-tokens 4096)

EVIDENCE=(--dropout 0.3 --lr-scheduler cosine --validate-interval-updates 500 --save-interval-updates 0)
LONG=(--max-update 9200)
CONTROL_SEEDS=3
SHORT=(--max-update 3000 --warmup-updates 500)
FEW=(--max-update 2000 --warmup-updates 400 --validate-interval-updates 250)
NEWS_PAIRS=0
NEWS=(--max-update 2000 --max-tokens 4096 --lr 3e-4 --lr-scheduler cosine --warmup-updates 200
    --fusion-warmup-updates 200 --clip-norm 1 --validate-interval-updates 500)

## compression: the compressor recipes

FINE_TUNING=(--lr 1e-4 --lr-scheduler polynomial_decay --clip-norm 1 --keep-interval-updates 1)
COMPRESSING=(--precision bfloat16)

SENTENCE_BART_DENOISING=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 4096)
SENTENCE_BART_SUPERVISED=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 4096)
SENTENCE_DENOISING=(--max-update 3000 --max-tokens 8192 --lr 2e-3 --warmup-updates 500)
SENTENCE_SUPERVISED=(--max-update 3000 --max-tokens 8192 --lr 2e-3 --warmup-updates 500)

PARAGRAPH_BEAM=5
PARAGRAPH_BART_DENOISING=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 8192)
PARAGRAPH_BART_SUPERVISED=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 8192)
PARAGRAPH_DENOISING=(--max-update 3000 --max-tokens 16384 --lr 2e-3 --warmup-updates 500)
PARAGRAPH_SUPERVISED=(--max-update 3000 --max-tokens 16384 --lr 2e-3 --warmup-updates 500)

ASIDES=(--max-update 500 --total-num-update 500 --warmup-updates 50 --max-tokens 4096)
SCORER=(--max-update 4000 --max-tokens 4096 --lr 3e-4 --warmup-updates 200 --save-interval-updates 1000)
GENERAL=(--max-update 4000 --total-num-update 4000 --warmup-updates 300 --max-tokens 4096 --save-interval-updates 1000)
DISTILLED_LINES=200000
DISTILLATION=(--max-update 6000 --max-tokens 16384 --lr 2e-3 --warmup-updates 1000)

## readers: SQuAD, RACE and MNLI

READER_ETC=(--compressor-beam 1 --compressor-precision bfloat16)

ITC_PARAGRAPHS=cnndm
READER_ITC=(--max-update 2000 --max-tokens 8192 --lr 1e-4 --warmup-updates 200 --save-interval-updates 1000)

SQUAD_SIZES=(0 500 0)
RACE_SIZES=(0 500 0)
MNLI_SIZES=(0 1000 0)

SQUAD=(--max-seq-len 384 --max-update 4000 --batch-size 32 --lr 5e-5 --warmup-updates 400 --save-interval-updates 1000)
RACE=(--max-seq-len 384 --max-update 2500 --batch-size 16 --lr 2e-5 --warmup-updates 250 --save-interval-updates 1000)
MNLI=(--max-seq-len 128 --max-update 3000 --batch-size 128 --lr 3e-5 --warmup-updates 300 --save-interval-updates 1000)
RACE_AFTER_NLI=""
PROBING=(--limit 10000)
