"""From footage to counted fish: source, detection strategy, processor."""
