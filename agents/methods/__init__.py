"""The learning methods, one short file each."""
