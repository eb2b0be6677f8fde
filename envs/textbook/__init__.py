"""The small problems of Sutton and Barto's book, and two that test exploration."""
