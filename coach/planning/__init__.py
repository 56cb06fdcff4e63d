"""From a vague wish to a task: suggestions, then a draft."""
