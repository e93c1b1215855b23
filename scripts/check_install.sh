#!/usr/bin/env bash
# Install the last commit as a user would, into new environments, and run the main job from another folder.
# usage: check_install.sh [wheel] [git]    PYTHON chooses the interpreter.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
unset PYTHONPATH CUDA_HOME

# install wheel|git
install() {
    "${PYTHON:-python$(<"$ROOT/.python-version")}" -m venv env
    export PATH=$PWD/env/bin:$PATH
    if [[ $1 == git ]]; then
        pip install -q "git+file://$ROOT"
    else
        git clone -q "$ROOT" source
        pip wheel -q --no-deps -w wheels ./source
        rm -rf source
        pip install -q wheels/*.whl
    fi
    pip list 2>/dev/null | grep -E '^(fairseq|torch |transformers|numpy|hydra)' | xargs
}

# two_ranks OPTIONS...: each with a loader process, which has to import fairseq too.
two_ranks() {
    local rank=(env GLOO_SOCKET_IFNAME=lo fairseq-train "$@" --num-workers 1 --distributed-world-size 2
        --distributed-backend gloo --ddp-backend legacy_ddp --distributed-no-spawn
        --distributed-init-method "file://$PWD/rendezvous" --distributed-rank)
    "${rank[@]}" 1 &
    "${rank[@]}" 0
    wait $!
}

job() {
    local plugin split options
    plugin=$(tc-fairseq path)
    [[ $plugin == "$PWD"/env/* ]]
    for split in train valid test; do
        seq 11 | sed 's/^/the old cat sees dog /' >$split.en
        seq 11 | sed 's/^/die alte Katze sieht Hund /' >$split.de
    done
    tc-fairseq subwords learn train.en train.de --size 60 -o subwords
    for split in {train,valid,test}.{en,de}; do tc-fairseq subwords apply subwords -i "$split" -o "bpe.$split"; done
    fairseq-preprocess -s en -t de --joined-dictionary --trainpref bpe.train --validpref bpe.valid --testpref bpe.test \
        --destdir data
    fairseq-preprocess --only-source --srcdict data/dict.en.txt --trainpref bpe.train.en --validpref bpe.valid.en \
        --testpref bpe.test.en --destdir data/compressions

    options=(data --user-dir "$plugin" --max-tokens 256 --num-workers 0)
    fairseq-train "${options[@]}" --arch etc_compressor_small --unsupervised --optimizer adam --max-update 2 --save-dir etc
    tc-fairseq export etc --subwords subwords -o compressor
    fairseq-train "${options[@]}" --arch transformer_bbf_small --optimizer fused_adamw --lr 1e-3 --max-update 2 --save-dir bbf
    two_ranks "${options[@]}" --arch transformer_bbf_small --optimizer fused_adamw --max-update 2 --save-dir ranks
    [[ -f ranks/checkpoint_last.pt ]]
    cat >itc.yaml <<END
# @package _group_
common: {user_dir: $plugin}
task: {_name: compression_aided_translation, data: $PWD/data}
model: {_name: itc_transformer_small}
criterion: {_name: joint_compression_translation}
optimizer: {_name: fused_adamw}
lr_scheduler: {_name: fixed}
optimization: {max_update: 2, lr: [0.001]}
dataset: {max_tokens: 256, num_workers: 0}
checkpoint: {save_dir: $PWD/itc}
END
    fairseq-hydra-train --config-dir . --config-name itc
    options+=(--task compression_aided_translation)
    fairseq-validate "${options[@]}" --path itc/checkpoint_last.pt
    [[ $(fairseq-generate "${options[@]}" --path bbf/checkpoint_last.pt --max-len-b 9 | grep -c ^H-) == 11 ]]

    tc-fairseq export bbf --subwords subwords --compressor compressor -o model
    tc-fairseq translate model -i test.en -o output.de
    tc-fairseq score bleu --ref test.de --hyp output.de
    tc-fairseq inspect model -i test.en -o page.html
    tc-fairseq export itc --subwords subwords -o itc_model
    python - <<'END'
from fairseq.models import BaseFairseqModel
import tc_fairseq

assert tc_fairseq.load("model").translate(open("test.en")) == open("output.de").read().split("\n")[:-1]
assert isinstance(BaseFairseqModel.from_pretrained("itc_model", "model.pt").translate("the old cat"), str)
END
}

(($#)) || set -- wheel git
for origin; do
    mkdir "$SCRATCH/$origin"
    (
        cd "$SCRATCH/$origin"
        trap 'tail -n 30 job.log; echo "From $origin: failed"' ERR
        set -E
        touch job.log
        install "$origin"
        (trap - ERR && job) >job.log 2>&1
        echo "From $origin: passed"
    )
    rm -rf "${SCRATCH:?}/$origin"
done
