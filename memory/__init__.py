"""What is kept: records, the store protocol, and its two implementations."""
