# shellcheck shell=bash disable=SC2034
# The compressor recipes on two cores: BART base, small models, and a few minutes a row.

BART=facebook/bart-base
BART_SIZE=_bart_base
FINE_TUNING=(--lr 1e-4 --lr-scheduler polynomial_decay --clip-norm 1 --disable-validation --keep-interval-updates 1)
COMPRESSING=(--precision int8)
PLANNED_SEARCH=(--beam 4 --coverage 0)  # for compressors with length control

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
GENERAL=(--max-update 700 --total-num-update 700 --warmup-updates 50 --max-tokens 1024 --save-interval-updates 250)
DISTILLED_LINES=20000
DISTILLATION=(--max-update 600 --max-tokens 2048 --lr 2e-3 --warmup-updates 200)
