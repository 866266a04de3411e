import pytest

from ansible_collections.gpupool.core.plugins.module_utils import guard

LEAD = 3600


@pytest.mark.parametrize(
    ("left_at_start", "left", "pause"),
    [(9000, 8999, 600), (3620, 3619, 19), (3601, 3599, 0), (3599, 3598, 300), (91, 90, 30)],
    ids=["far off", "nearly time", "the time came during the pass", "saving", "near the end"],
)
def test_the_next_pass_is_never_later_than_the_time_to_start(left_at_start, left, pause):
    assert guard._pause(left_at_start, left, LEAD) == pause
