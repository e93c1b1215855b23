"""A GPU that computes on the CPU, for tests on machines that have none.

Its tensors are the CPU's, but say that they are on `cuda:0`, and obey CUDA's rules: they do not mix with the host's,
have no NumPy view, and cannot go through the CPU's own operators. It counts launches and waits, and replays graphs.
It cannot show what CUDA's kernels refuse or how they round, nor anything about streams, memory, speed or several GPUs.
"""
