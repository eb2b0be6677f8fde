"""No module imports itself in a circle, not even inside a function or only for its types."""

from graphlib import TopologicalSorter

import grimp


def test_the_imports_of_the_package_have_an_order():
    graph = grimp.build_graph("bellgym", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "bellgym.planning.model" in imports["bellgym.envs.tabular"]
    TopologicalSorter(imports).prepare()  # A CycleError names the modules in the circle.
