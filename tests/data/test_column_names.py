"""Names that only look like numbers."""

from gym_bandits.cli.parsing import _setting


def test_versions_in_a_list_on_the_command_line_stay_apart():
    assert _setting("reward_column=[1.1, 1.10, 2, 'a']")[1] == ["1.1", "1.10", 2, "a"]
