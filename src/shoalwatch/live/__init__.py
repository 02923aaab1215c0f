"""A live camera: alerts, clips, messages and feeder advice."""
