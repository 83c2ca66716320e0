"""Records a model as a workload. It needs torch alone, and not the compiled harness."""
