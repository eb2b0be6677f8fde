"""Fusing one of Gymnasium's envs: the kernel takes its episode over, and hands it back."""

from bellgym.envs.shared.fusion import Fusion
from bellgym.envs.standard import generator
from bellgym.envs.standard.task import StandardTask


class StandardFusion(Fusion):
    """A fusion that begins with a standard task, in the middle of its env's episode."""

    task: StandardTask

    def __init__(self, task: StandardTask) -> None:
        super().__init__(task.env, task, task.allocate(1))
        task.read(self.copies)

    def is_current(self) -> bool:
        can_draw = generator.is_default(self.base.np_random)
        return can_draw and super().is_current() and self.task.is_current()

    def hand_back(self, age: int) -> None:
        self.task.write(self.copies)
        super().hand_back(age)
