"""Times the cases of a result file through torch.compile."""
