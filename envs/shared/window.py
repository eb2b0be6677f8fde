"""The window behind `render_mode="human"`."""

import os
from typing import Any

from bellgym.core.arrays import Array
from bellgym.core.extras import require


class Window:
    """Opens with the first picture that it is given."""

    def __init__(self) -> None:
        self._clock: Any = None

    def show(self, picture: Array, fps: int) -> None:
        require("pygame", "window")  # pygame and pygame-ce both go by this name.
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != surface.get_size():
            screen = pygame.display.set_mode(surface.get_size())
            pygame.display.set_caption("bellgym")
        self._clock = self._clock or pygame.time.Clock()
        screen.blit(surface, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
