"""A farm's cameras, each watched by a process of its own, and the page that shows them."""
