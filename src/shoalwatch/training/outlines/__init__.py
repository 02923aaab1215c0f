"""Training of the network that outlines the fish in a box."""
