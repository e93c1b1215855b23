# shellcheck shell=bash disable=SC2034
# The compressor recipes on eight GPUs. The models and ratios are the paper's; it gives no schedules, so these are ours.

BART=facebook/bart-large
BART_SIZE=_bart_large
FINE_TUNING=(--lr 3e-5 --lr-scheduler polynomial_decay --clip-norm 0.1 --save-interval-updates 2000)
COMPRESSING=(--precision bfloat16)
PLANNED_SEARCH=(--beam 4 --coverage 0)  # for compressors with length control

SENTENCE_RATIO=0.6
SENTENCE_LEVEL=(--max-source-positions 128 --max-target-positions 128)
SENTENCE_BEAM=5
SENTENCE_BART_DENOISING=(--max-update 200000 --total-num-update 200000 --warmup-updates 4000 --max-tokens 4096)
SENTENCE_BART_SUPERVISED=(--max-update 20000 --total-num-update 20000 --warmup-updates 500 --max-tokens 4096)
SENTENCE_DENOISING=("${ETC_DENOISING[@]}")
SENTENCE_SUPERVISED=("${ETC_SUPERVISED[@]}")

PARAGRAPH_RATIO=0.3
PARAGRAPH_LEVEL=(--paragraphs --truncate-source)
PARAGRAPH_BEAM=5
PARAGRAPH_BART_DENOISING=(--max-update 50000 --total-num-update 50000 --warmup-updates 2000 --max-tokens 4096)
PARAGRAPH_BART_SUPERVISED=(--max-update 20000 --total-num-update 20000 --warmup-updates 500 --max-tokens 4096)
PARAGRAPH_DENOISING=("${ETC_DENOISING[@]}")
PARAGRAPH_SUPERVISED=("${ETC_SUPERVISED[@]}")

ASIDES=(--max-update 2000 --total-num-update 2000 --warmup-updates 200 --max-tokens 4096)
HEADLINE_RATIOS=(0.3 0.45)  # of the noise, and of the compressor
SUMMARY_RATIOS=(0.5 0.5)
GENERAL=(--max-update 2000 --total-num-update 2000 --warmup-updates 200 --max-tokens 4096)
DISTILLED_LINES=10000000
DISTILLATION=("${ITC_SUPERVISED[@]}")
