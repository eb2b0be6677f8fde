"""The positioning task, seen through a camera."""
