"""Small URDF files for tests."""


def link(name, geometry="", origin="0 0 0"):
    collision = f'<collision><origin xyz="{origin}"/><geometry>{geometry}</geometry></collision>'
    return f'<link name="{name}">{collision if geometry else ""}</link>'


def joint(name, kind, parent, child, xyz="0 0 0", axis="0 0 1", limits=(-3, 3), more=""):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="0.1 0 0.2"/><axis xyz="{axis}"/>{more}'
        f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="1" velocity="1"/></joint>'
    )


#: Every kind of joint and of primitive shape, with a gripper as a side branch.
CRANE = "\n".join(
    [
        '<?xml version="1.0"?>\n<robot name="crane">',
        link("base", '<cylinder radius="0.08" length="0.1"/>', "0 0 0.05"),
        link("mast", '<box size="0.06 0.06 0.3"/>', "0 0 0.17"),
        link("boom", '<box size="0.4 0.05 0.04"/>', "0.22 0 0"),
        link("ram", '<cylinder radius="0.02" length="0.2"/>', "0 0 -0.1"),
        link("palm", '<sphere radius="0.03"/>'),
        link("left", '<box size="0.01 0.01 0.06"/>', "0 0 -0.07"),
        link("right", '<box size="0.01 0.01 0.06"/>', "0 0 -0.07"),
        joint("slew", "continuous", "base", "mast", "0 0 0.1"),
        joint("luff", "revolute", "mast", "boom", "0 0 0.35", "0 -1 0.3", (-1.2, 1.2)),
        joint("reach", "prismatic", "boom", "ram", "0.25 0 -0.03", "1 0 0", (0, 0.3)),
        joint("wrist", "fixed", "ram", "palm", "0 0 -0.22"),
        joint("grip", "revolute", "palm", "left", "0 0.03 0", "1 0 0", (0, 0.8)),
        joint("twin", "revolute", "palm", "right", "0 -0.03 0", "1 0 0",
              more='<mimic joint="grip" multiplier="-1.5" offset="-0.1"/>'),
        "</robot>",
    ]
)  # fmt: skip


def crane_file(folder, old="", new=""):
    assert old in CRANE
    (path := folder / "crane.urdf").write_text(CRANE.replace(old, new) if old else CRANE)
    return path
