"""The classes that a method builds on. It adds only its update rule."""
