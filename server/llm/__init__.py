"""The models behind the protocols of `coach.model`."""
