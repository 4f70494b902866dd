import gymnasium
from gymnasium.wrappers import RecordVideo
from moviepy import VideoFileClip

from support.helpers import IDS


def test_gymnasium_records_a_video(tmp_path):
    env = RecordVideo(gymnasium.make(IDS["double-rail"], render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(seed=0)
    for _ in range(15):
        env.step(0)
    height, width, _ = env.unwrapped.render().shape
    env.close()
    with VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as clip:
        assert (list(clip.size), clip.n_frames) == ([width, height], 16)
