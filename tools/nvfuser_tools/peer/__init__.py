"""Adds Inductor's rows to a finished run, by running its cases again with --peers=inductor."""
