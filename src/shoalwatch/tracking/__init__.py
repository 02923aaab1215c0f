"""From boxes in single frames to fish followed through time."""
