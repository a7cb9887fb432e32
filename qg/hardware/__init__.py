"""Where and how work runs: devices, workers, ranks, progress, and the choice of kernels."""
