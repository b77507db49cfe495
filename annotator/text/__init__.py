"""Sentences, tokens, spans and offsets, as pure functions."""
