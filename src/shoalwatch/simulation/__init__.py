"""Simulated underwater footage, whose boxes and tracks are known."""
