"""What people look at: pages and annotated video."""
