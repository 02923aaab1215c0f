"""Which frames the detector sees: all of them, a share with a fast detector between, or key frames."""
