"""Which frames the detector sees: all of them, a share with a cheap detector between, or key frames."""
