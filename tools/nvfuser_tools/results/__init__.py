"""Result files: reading them, and what their rows mean."""
