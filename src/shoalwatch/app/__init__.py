"""The local page for the whole job: choosing footage, counting, naming, confirming and exporting."""
