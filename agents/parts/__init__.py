"""What methods are put together from: exploration, step sizes, replay and traces."""
