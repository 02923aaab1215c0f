"""Two cameras: their calibration, their synchronisation, and lengths from both views."""
