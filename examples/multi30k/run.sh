#!/usr/bin/env bash
# English-German translation of Multi30k, with compressors trained on Google's sentence-compression pairs.
RECIPE=multi30k
TEST_SETS=(test)
OFFERED_SYSTEMS=compressor,itc_compressor,plain,bef,bdf,bbf,itc,etc_joint
DEFAULT_SYSTEMS=plain,bbf

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

caption_data
TRAINING=("${MODEL[@]}" "${TRANSLATION[@]}")

if wanted plain; then
    translator plain "transformer_plain$TRANSLATOR_SIZE" "${TRAINING[@]}"
fi

if wanted compressor bef bdf bbf etc_joint; then
    caption_compressor
    step summaries/compressor compress models/compressor text/compression/test.src
fi
for fusion in bef bdf bbf; do
    if wanted $fusion; then
        compression_stream compressions models/compressor
        pipeline_translator $fusion "transformer_$fusion$TRANSLATOR_SIZE" "${TRAINING[@]}"
    fi
done
if wanted etc_joint; then
    translator etc_joint "etc_joint_transformer$TRANSLATOR_SIZE" "${TRAINING[@]}" --compressor models/compressor
fi

if wanted itc_compressor itc; then
    caption_itc_compressor
    step summaries/itc_compressor compress models/itc_compressor text/compression/test.src
    step summaries/itc_compressor.kept_words compress models/itc_compressor text/compression/test.src --kept-words
fi
if wanted itc; then
    translator itc "itc_transformer$TRANSLATOR_SIZE" "${TRAINING[@]}" --warm-start models/itc_compressor
fi

report --reference text/translation/test.de \
    --note "Translation: Multi30k English-German, test 2016. Compression: Google's cased test set."
