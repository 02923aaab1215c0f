"""Where frames come from: video files, a set of stills, or a live camera."""
