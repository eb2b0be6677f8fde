"""VisualPositioning-v0: its scenes, its camera and its episodes."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, stats

import bellgym  # noqa: F401
from bellgym.envs.camera.collect import collect_images

ID = "VisualPositioning-v0"
# With an image of 16 pixels that travels 8, a scene of 25 needs no resampling.
TEXTURE = np.random.default_rng(0).integers(0, 256, (25, 25, 3), np.uint8)
GREY = np.pad(np.full((24, 24), 100, np.uint8), (0, 1))  # Its black border is out of sight.
coordinates = st.floats(-0.5, 0.5)


def views(positions, scene=TEXTURE, **arguments):
    env = gym.make(ID, scene=scene, image_size=16, **arguments)
    return collect_images(env, positions, seed=0, flatten=False)[0]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(coordinates, coordinates)
def test_an_image_is_the_scene_below_the_tool(x, y):
    rows, columns, channels = np.indices((16, 16, 3))
    below = [rows + 8 * (0.5 - y), columns + 8 * (0.5 + x), channels]
    expected = ndimage.map_coordinates(TEXTURE.astype(float), below, order=1)
    np.testing.assert_allclose(views([(x, y)], color=True)[0], expected, atol=0.501)


def test_sensor_noise_is_normal_and_independent():
    noise = views(np.zeros((400, 2)), GREY, sensor_noise=0.04)[..., 0] - 100.0
    assert noise.mean() == pytest.approx(0, abs=0.15)
    assert noise.std() == pytest.approx(0.04 * 255, rel=0.02)
    assert stats.kurtosis(noise, axis=None) == pytest.approx(0, abs=0.1)
    for axis in range(3):
        assert abs(np.corrcoef(noise.ravel(), np.roll(noise, 1, axis).ravel())[0, 1]) < 0.02


def test_light_has_the_documented_spread():
    images = views(np.zeros((2000, 2)), GREY, lighting=0.4)[..., 0].astype(float)
    gain_and_offset = np.hypot(100 * 0.4, 64 * 0.4) / np.sqrt(3)
    assert images.mean(axis=(1, 2)).std() == pytest.approx(gain_and_offset, rel=0.05)
    for rise in images[:, 0] - images[:, -1], images[:, :, 0] - images[:, :, -1]:
        assert rise.std() == pytest.approx(2 * 100 * 0.1 / np.sqrt(3), rel=0.08)


def test_light_changes_by_episode_and_noise_by_step():
    def standing_still(**arguments):
        env, at = gym.make(ID, **arguments), {"start": (0.3, 0.1)}
        first = env.reset(seed=0, options=at)[0]
        later = env.step(np.zeros(2, np.float32))[0], env.reset(options=at)[0]
        return [np.array_equal(first, image) for image in later]

    assert standing_still() == [True, True]
    assert standing_still(lighting=0.3) == [True, False]
    assert standing_still(sensor_noise=0.02) == [False, False]


def test_an_episode_shows_its_true_position_and_ends_at_the_taught_pose():
    env = gym.make(ID, tolerance=0.02)
    (image, info), ended = env.reset(seed=3), False
    while not ended:
        assert np.linalg.norm(info["position"]) > 0.02
        np.testing.assert_array_equal(image.ravel(), collect_images(env, [info["position"]])[0][0])
        image, reward, ended, truncated, info = env.step(np.clip(-10 * info["position"], -1, 1))
        assert not truncated
    assert (reward, info["is_success"]) == (100, True)
    assert np.linalg.norm(info["position"]) <= 0.02


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_the_native_vector_env_matches_single_envs(actions):
    arguments = {"lighting": 0.3, "sensor_noise": 0.02, "max_steps": 4, "actions": actions}
    native, plain = (gym.make_vec(ID, 3, mode, **arguments) for mode in (None, "sync"))
    np.testing.assert_equal(native.reset(seed=1), plain.reset(seed=1))
    native.action_space.seed(0)
    for _ in range(12):
        commands = native.action_space.sample()
        np.testing.assert_equal(native.step(commands), plain.step(commands))


def test_collecting_is_seeded_and_leaves_the_episode_alone():
    env = gym.make(ID, lighting=0.3, sensor_noise=0.02)
    env.reset(seed=0)
    twin, action = copy.deepcopy(env), np.ones(2, np.float32)
    images, positions = collect_images(env, 500, seed=1)
    assert (images.shape, images.dtype) == ((500, 4096), np.uint8)
    assert stats.kstest(positions.ravel(), "uniform", (-0.5, 1)).pvalue > 0.01
    np.testing.assert_array_equal(images, collect_images(env, 500, seed=1)[0])
    np.testing.assert_equal(env.step(action), twin.step(action))


def test_gymnasium_and_a_cnn_policy_accept_it():
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common import env_checker

    env = gym.make(ID, lighting=0.3, sensor_noise=0.02, image_size=36).unwrapped
    check_env(env, skip_render_check=True)
    env_checker.check_env(env)
    model = sb3.PPO("CnnPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8)
    assert model.observation_space.shape == (1, 36, 36)


def test_the_rendering_shows_the_cameras_image():
    env = gym.make(ID, render_mode="rgb_array", sensor_noise=0.05, color=True)
    image, _ = env.reset(seed=0)
    np.testing.assert_array_equal(env.render()[2::5, -318::5], image)


def test_every_form_of_a_photograph_gives_the_same_images(tmp_path):
    grey = TEXTURE[..., 0]
    Image.fromarray(grey).save(tmp_path / "plain.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    turned = Image.Exif()
    turned[0x0112] = 6  # The camera was held on its side.
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=turned)
    wide = np.pad(grey, [(0, 0), (7, 7)])
    for path in tmp_path.iterdir():
        with Image.open(path) as opened:
            np.testing.assert_array_equal(views(3, opened), views(3, grey))
    for scene in *tmp_path.iterdir(), Image.fromarray(grey), grey / 255, grey.tolist(), wide:
        np.testing.assert_array_equal(views(3, scene), views(3, grey))


@pytest.mark.parametrize("scene", ["parts", "clouds"])
def test_generated_scenes_follow_their_seed(scene):
    first, again, other = (views(1, scene, scene_seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scene": "cloud"}, "Did you mean 'clouds'"),
        ({"scene": __file__}, "cannot be read as a picture"),
        ({"scene": None}, "scene must be"),
        ({"scene": np.zeros((3, 20, 20))}, "shaped"),
        ({"scene": TEXTURE[:4]}, "at least 8"),
        ({"scene": TEXTURE * np.nan}, "NaN"),
        ({"scene": TEXTURE * 1.0}, "floats from 0 to 1"),
        ({"scene": np.ones((20, 20))}, "blank"),
        ({"scene": TEXTURE, "scene_seed": 1}, "scene_seed"),
        ({"image_size": 0}, "image_size"),
        ({"field_of_view": 0}, "field_of_view"),
        ({"lighting": 1.5}, "lighting"),
        ({"sensor_noise": -1}, "sensor_noise"),
        ({"color": "no"}, "color"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **arguments)


def test_bad_starts_and_collections_are_refused():
    env = gym.make(ID)
    for options, message in [({"target": (0.1, 0)}, "target"), ({"start": (0, 0)}, "already")]:
        with pytest.raises(ValueError, match=message):
            env.unwrapped.reset(options=options)
    for positions in 0, 10**9, [(0.6, 0)], [(np.nan, 0)], [0.1, 0.2]:
        with pytest.raises(ValueError, match=r"number of images|positions must"):
            collect_images(env, positions)
    with pytest.raises(ValueError, match="must be one VisualPositioning-v0"):
        collect_images(gym.make("Positioning-v0"), 1)
    with pytest.raises(ValueError, match="FlattenObservation changes the observations"):
        collect_images(gym.wrappers.FlattenObservation(env), 1)
