# shellcheck shell=bash disable=SC2034
# The WMT14 and IWSLT15 recipes, beside the values of ../cpu.sh.

WMT_URL=https://www.statmt.org
NEWS_CRAWL_YEARS=()
EN_DE_GIGABYTES=10 EN_FR_GIGABYTES=10 IWSLT_GIGABYTES=10

BIG_SIZE=_small
BIG=(--encoder-ffn-embed-dim 1024)
IWSLT_SUBWORDS=4000
IWSLT=(--max-update 1000)
ADAPTATION=(--max-update 30 --total-num-update 30 --warmup-updates 3 --max-tokens 1024)

# The evidence recipe. Its controls match bbf's parameters (WIDE) and its wall time (LONG).
EVIDENCE=(--max-update 1500 --validate-after-updates 1000)
WIDE=(--encoder-ffn-embed-dim 1068)
LONG=(--max-update 2300)
CONTROL_SEEDS=1  # how many of the seeds the systems outside `main` get
