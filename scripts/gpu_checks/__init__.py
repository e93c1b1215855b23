"""The parts of scripts/check_gpu.sh."""

import logging

logging.getLogger("fairseq.tasks.text_to_speech").disabled = True  # it would ask for tensorboardX in every process
