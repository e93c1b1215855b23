"""`python -m simulated_gpu ARGUMENTS` is fairseq-train on the simulated GPU."""

from fairseq_cli.train import cli_main

from simulated_gpu.simulation import simulated_gpu

if __name__ == "__main__":
    with simulated_gpu():
        cli_main()
