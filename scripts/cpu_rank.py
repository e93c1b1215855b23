"""fairseq-train for a node without a GPU, so that a job can be rehearsed with the commands that GPUs get."""

from unittest import mock

from fairseq_cli.train import cli_main

if __name__ == "__main__":
    with mock.patch("torch.cuda.device_count", return_value=1):  # fairseq finds a node's ranks by counting its GPUs
        cli_main()
