# shellcheck shell=bash disable=SC2034
# The compressor recipes on one GPU: BART base and small models, trained for longer.

BART=facebook/bart-base
BART_SIZE=_bart_base
FINE_TUNING=(--lr 1e-4 --lr-scheduler polynomial_decay --clip-norm 1 --keep-interval-updates 1)
COMPRESSING=(--precision bfloat16)
PLANNED_SEARCH=(--beam 4 --coverage 0)  # for compressors with length control

SENTENCE_RATIO=0.6
SENTENCE_LEVEL=(--max-source-positions 128 --max-target-positions 128)
SENTENCE_BEAM=5
SENTENCE_BART_DENOISING=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 4096)
SENTENCE_BART_SUPERVISED=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 4096)
SENTENCE_DENOISING=(--max-update 3000 --max-tokens 8192 --lr 2e-3 --warmup-updates 500)
SENTENCE_SUPERVISED=(--max-update 3000 --max-tokens 8192 --lr 2e-3 --warmup-updates 500)

PARAGRAPH_RATIO=0.3
PARAGRAPH_LEVEL=(--paragraphs --truncate-source)
PARAGRAPH_BEAM=5
PARAGRAPH_BART_DENOISING=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 8192)
PARAGRAPH_BART_SUPERVISED=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 8192)
PARAGRAPH_DENOISING=(--max-update 3000 --max-tokens 16384 --lr 2e-3 --warmup-updates 500)
PARAGRAPH_SUPERVISED=(--max-update 3000 --max-tokens 16384 --lr 2e-3 --warmup-updates 500)

ASIDES=(--max-update 500 --total-num-update 500 --warmup-updates 50 --max-tokens 4096)
HEADLINE_RATIOS=(0.3 0.45)  # of the noise, and of the compressor
SUMMARY_RATIOS=(0.5 0.5)
GENERAL=(--max-update 4000 --total-num-update 4000 --warmup-updates 300 --max-tokens 4096 --save-interval-updates 1000)
DISTILLED_LINES=200000
DISTILLATION=(--max-update 6000 --max-tokens 16384 --lr 2e-3 --warmup-updates 1000)
