"""Gemini through google-genai: streaming text for typed chat, and Live for voice."""
