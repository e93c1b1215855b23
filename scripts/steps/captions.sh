# Multi30k's captions, and small compressors for them: runs of steps that examples/multi30k and examples/evidence share.

# caption_data: text/, subwords/translator and bin/translation.
caption_data() {
    local captions=download pairs=download # that download has both
    if holds multi30k; then
        captions=$DATA pairs=downloads/google
        holds google_compression || step downloads/google corpus download google_compression
    else
        step download corpus download multi30k
    fi
    step text two_corpora "$captions/multi30k" "$(place_of google_compression $pairs)/google_compression" multi30k-german
    step subwords/translator learn_subwords sentencepiece "$TRANSLATOR_SUBWORDS" text/translation/train.{en,de}
    step segmented/translation segment subwords/translator text/translation/{train,valid}.{en,de}
    step bin/translation binarise segmented/translation --source-lang en --target-lang de --joined-dictionary
}

# caption_compressor: models/compressor, in its own subwords. It denoises the captions, then learns Google's pairs.
caption_compressor() {
    if [[ $COMPRESSOR ]]; then
        step models/compressor take_compressor "$COMPRESSOR"
        return
    fi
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
    step models/compressor export_model checkpoints/compressor subwords/compressor --ratio "$ETC_RATIO" "${ETC_SEARCH[@]}"
}

# caption_itc_compressor: models/itc_compressor. It trains the translator's encoder, so it has that one's subwords.
caption_itc_compressor() {
    step segmented/itc_compression segment subwords/translator text/compression/{train,valid}.{src,tgt}
    step bin/itc_compression binarise segmented/itc_compression --source-lang src --target-lang tgt \
        --joined-dictionary --srcdict bin/translation/dict.en.txt
    step checkpoints/itc_compressor train bin/itc_compression "itc_compressor$TRANSLATOR_SIZE" "${SEEDS[0]}" \
        "${MODEL[@]}" "${ITC_SUPERVISED[@]}" --compression-ratio "$ITC_RATIO"
    step models/itc_compressor export_model checkpoints/itc_compressor subwords/translator --ratio "$ITC_RATIO"
}
