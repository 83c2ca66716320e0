"""Tools for the result files of nvfuser_bench. Only the command line is a stable interface."""
