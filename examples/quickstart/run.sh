#!/usr/bin/env bash
# The whole method on a synthetic English-German corpus, with tiny models and no download but packages.
RECIPE=quickstart
TEST_SETS=(test)
OFFERED_SYSTEMS=compressor,plain,bbf,itc_compressor,itc
DEFAULT_SYSTEMS=$OFFERED_SYSTEMS

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
# shellcheck source=settings.sh
source "$ROOT/examples/quickstart/settings.sh"
[[ -z $DATA ]] || die "the quickstart makes its own data. Leave out --data, or run examples/multi30k."
[[ -z $COMPRESSOR ]] || die "the quickstart trains its own compressor. Leave out --compressor, or run examples/multi30k."

# One subword model and one dictionary serve every system.
step text python_script examples/quickstart/grammar.py "${SENTENCES[@]}"
step subwords/translator learn_subwords subword-nmt "$SUBWORDS" text/translation/train.{en,de}
step segmented/translation segment subwords/translator text/translation/{train,valid}.{en,de}
step bin/translation binarise segmented/translation --source-lang en --target-lang de --joined-dictionary

if wanted compressor bbf itc_compressor itc; then
    step segmented/compression segment subwords/translator text/compression/{train,valid}.{src,tgt}
    step bin/compression binarise segmented/compression --source-lang src --target-lang tgt \
        --joined-dictionary --srcdict bin/translation/dict.en.txt
fi

if wanted plain; then
    translator plain transformer_plain_small "${MODEL[@]}" "${TRANSLATION[@]}"
fi

# ETC Pipeline: a compressor writes the backbone as text, and the translator reads it beside the source.
if wanted compressor bbf; then
    step checkpoints/compressor train bin/compression etc_compressor_small "${SEEDS[0]}" \
        "${MODEL[@]}" "${ETC_SUPERVISED[@]}" --compression-ratio "$RATIO"
    step models/compressor export_model checkpoints/compressor subwords/translator --ratio "$RATIO"
    step summaries/compressor compress models/compressor text/compression/test.src
fi
if wanted bbf; then
    compression_stream compressions models/compressor
    pipeline_translator bbf transformer_bbf_small "${MODEL[@]}" "${TRANSLATION[@]}"
fi

# ITC Joint: the compressor is trained first, and then becomes part of the translator.
if wanted itc_compressor itc; then
    step checkpoints/itc_compressor train bin/compression itc_compressor_small "${SEEDS[0]}" \
        "${MODEL[@]}" "${NAT_DECODER[@]}" "${ITC_SUPERVISED[@]}" --compression-ratio "$RATIO"
    step models/itc_compressor export_model checkpoints/itc_compressor subwords/translator --ratio "$RATIO"
    step summaries/itc_compressor compress models/itc_compressor text/compression/test.src
fi
if wanted itc; then
    translator itc itc_transformer_small \
        "${MODEL[@]}" "${NAT_DECODER[@]}" "${TRANSLATION[@]}" --warm-start models/itc_compressor
fi

report --reference text/translation/test.de --examples 3 \
    --note "The data is synthetic: these scores show that the pipeline works, and say nothing about real text."
