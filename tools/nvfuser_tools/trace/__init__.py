"""Time per range and kernel, from the traces of Nsight Systems and Kineto."""
