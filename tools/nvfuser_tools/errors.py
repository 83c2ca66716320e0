class Refusal(Exception):
    """A fault in what the user gave. It ends the command with its message and status 2."""
