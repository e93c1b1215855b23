# shellcheck shell=bash disable=SC2034
# The WMT14 and IWSLT15 recipes, beside the values of ../gpu.sh.

WMT_URL=https://www.statmt.org
NEWS_CRAWL_YEARS=()
EN_DE_GIGABYTES=40 EN_FR_GIGABYTES=150 IWSLT_GIGABYTES=20

BIG_SIZE=""
BIG=(--lr 7e-4)
IWSLT_SUBWORDS=8000
IWSLT=(--dropout 0.3)
ADAPTATION=(--max-update 300 --total-num-update 300 --warmup-updates 30 --max-tokens 4096)

# The evidence recipe. Its controls match bbf's parameters (WIDE) and its wall time (LONG).
EVIDENCE=()
WIDE=(--encoder-ffn-embed-dim 1068)
LONG=(--max-update 9200)
CONTROL_SEEDS=3  # how many of the seeds the systems outside `main` get
