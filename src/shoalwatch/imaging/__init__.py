"""Pure image work: the motion input, drawing, and the simulator."""
