"""Pure image work: the motion input, optical flow, similarity and drawing."""
