"""Where models come from: arrays, functions, files, envs, wrappers and vector envs."""

from bellgym.planning.model import register_source
from bellgym.planning.sources import arrays, envs, explored, files, functions, toy_text

__all__ = ["register_source"]

# From the last resort to the first choice.
register_source(explored.by_exploring)
register_source(toy_text.from_table)
register_source(envs.from_vector_env)
register_source(envs.from_own_rules)
register_source(envs.from_wrapper)
register_source(envs.from_given_start)
register_source(files.from_file)
register_source(functions.from_function)
register_source(arrays.from_arrays)
