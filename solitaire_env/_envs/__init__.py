"""The simulator and the Gymnasium environments, on the same kernels."""
