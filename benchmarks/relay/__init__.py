"""Four relays between the same callers and the same simulated Gemini Live."""
