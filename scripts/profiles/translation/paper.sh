# shellcheck shell=bash disable=SC2034
# The WMT14 and IWSLT15 recipes, beside the values of ../paper.sh.

WMT_URL=https://www.statmt.org
NEWS_CRAWL_YEARS=({2007..2017})
EN_DE_GIGABYTES=600 EN_FR_GIGABYTES=700 IWSLT_GIGABYTES=250

BIG_SIZE=_big
BIG=(--dropout 0.3 --lr 5e-4)
# The paper gives no values for IWSLT's 200,000 pairs, so these are ours.
IWSLT_SUBWORDS=16000
IWSLT=(--max-update 12000 --dropout 0.3 --save-interval-updates 200)
ADAPTATION=(--max-update 1000 --total-num-update 1000 --warmup-updates 100 --max-tokens 4096)

# The evidence recipe. Its controls match bbf's parameters (WIDE) and its wall time (LONG).
EVIDENCE=()
WIDE=(--encoder-ffn-embed-dim 3072)
LONG=(--max-update 260000)
CONTROL_SEEDS=3  # how many of the seeds the systems outside `main` get
