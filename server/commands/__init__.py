"""What each `firststep` command does. Each returns the exit status."""
