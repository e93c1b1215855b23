#!/usr/bin/env bash
# English-German translation of Multi30k, with compressors trained on Google's sentence-compression pairs.
RECIPE=multi30k
OFFERED_SYSTEMS=compressor,itc_compressor,plain,bef,bdf,bbf,itc,etc_joint
DEFAULT_SYSTEMS=plain,bbf

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

[[ $DATA ]] || step download python_script examples/multi30k/download.py
step text python_script examples/multi30k/prepare.py "${DATA:-download}"
step subwords/translator learn_subwords sentencepiece "$TRANSLATOR_SUBWORDS" text/translation/train.{en,de}
step segmented/translation segment subwords/translator text/translation/{train,valid}.{en,de}
step bin/translation binarise segmented/translation --source-lang en --target-lang de --joined-dictionary

if wanted plain; then
    translator plain "transformer_plain$TRANSLATOR_SIZE" text/translation/test.en "${MODEL[@]}" "${TRANSLATION[@]}"
fi

# The ETC compressor has its own subwords. It first denoises the captions, then learns from Google's pairs.
if wanted compressor bef bdf bbf etc_joint && [[ $COMPRESSOR ]]; then
    step models/compressor take_compressor "$COMPRESSOR"
    step summaries/compressor compress models/compressor text/compression/test.src
elif wanted compressor bef bdf bbf etc_joint; then
    step subwords/compressor learn_subwords sentencepiece "$COMPRESSOR_SUBWORDS" \
        text/compression/train.{src,tgt} text/denoising/train.src
    step segmented/denoising segment subwords/compressor text/denoising/{train,valid}.src
    step segmented/compression segment subwords/compressor text/compression/{train,valid}.{src,tgt}
    step bin/vocabulary count_vocabulary segmented/compression/train.{src,tgt} segmented/denoising/train.src
    step bin/denoising binarise segmented/denoising --source-lang src --only-source --srcdict bin/vocabulary/dict.txt
    step bin/compression binarise segmented/compression --source-lang src --target-lang tgt \
        --joined-dictionary --srcdict bin/vocabulary/dict.txt

    step checkpoints/compressor.denoising train bin/denoising "etc_compressor$COMPRESSOR_SIZE" "${SEEDS[0]}" \
        "${MODEL[@]}" "${ETC_DENOISING[@]}" --compression-ratio "$ETC_RATIO" --unsupervised
    step checkpoints/compressor train bin/compression "etc_compressor$COMPRESSOR_SIZE" "${SEEDS[0]}" \
        "${MODEL[@]}" "${ETC_SUPERVISED[@]}" --compression-ratio "$ETC_RATIO" \
        --warm-start checkpoints/compressor.denoising/checkpoint_last.pt
    step models/compressor export_model checkpoints/compressor subwords/compressor --ratio "$ETC_RATIO"
    step summaries/compressor compress models/compressor text/compression/test.src
fi

# ETC Pipeline, with each fusion.
if wanted bef bdf bbf; then
    compression_stream models/compressor en
fi
for fusion in bef bdf bbf; do
    if wanted $fusion; then
        translator $fusion "transformer_$fusion$TRANSLATOR_SIZE" text/translation/test.en \
            "${MODEL[@]}" "${TRANSLATION[@]}"
    fi
done

if wanted etc_joint; then
    translator etc_joint "etc_joint_transformer$TRANSLATOR_SIZE" text/translation/test.en \
        "${MODEL[@]}" "${TRANSLATION[@]}" --compressor models/compressor
fi

# ITC's first stage trains the translator's encoder, so it takes the translator's subwords and dictionary.
if wanted itc_compressor itc; then
    step segmented/itc_compression segment subwords/translator text/compression/{train,valid}.{src,tgt}
    step bin/itc_compression binarise segmented/itc_compression --source-lang src --target-lang tgt \
        --joined-dictionary --srcdict bin/translation/dict.en.txt
    step checkpoints/itc_compressor train bin/itc_compression "itc_compressor$TRANSLATOR_SIZE" "${SEEDS[0]}" \
        "${MODEL[@]}" "${ITC_SUPERVISED[@]}" --compression-ratio "$ITC_RATIO"
    step models/itc_compressor export_model checkpoints/itc_compressor subwords/translator --ratio "$ITC_RATIO"
    step summaries/itc_compressor compress models/itc_compressor text/compression/test.src
    step summaries/itc_compressor.kept_words compress models/itc_compressor text/compression/test.src --kept-words
fi
if wanted itc; then
    translator itc "itc_transformer$TRANSLATOR_SIZE" text/translation/test.en \
        "${MODEL[@]}" "${TRANSLATION[@]}" --warm-start models/itc_compressor
fi

report --reference text/translation/test.de \
    --note "Translation: Multi30k English-German, test 2016. Compression: Google's cased test set."
