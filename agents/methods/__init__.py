"""The learning methods, one short file each, grouped as in a course."""
