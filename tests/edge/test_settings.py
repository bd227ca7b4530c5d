import pytest

from cottonscout.settings import Settings, SettingsError, load_settings, save_settings


def test_no_file_gives_the_defaults():
    assert load_settings() == Settings()


def test_a_file_from_notepad_is_read(home):
    (home / "settings.toml").write_bytes('\ufeffscout = "खेत 1"\r\ngrades = [10, 25.5]\r\n'.encode())
    assert load_settings() == Settings(scout="खेत 1", grades=(10, 25.5))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"scuot = 'a'", "unknown field `scuot`"),
        (b"grades = [20, 5]", "rising percentages"),
        (b"grades = [nan]", "rising percentages"),
        (b"gpsd_port = 70000", "gpsd_port"),
        (b"scout = unquoted", "line 1"),
        ("scout = 'a'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause_and_not_saved_over(home, content, cause):
    (home / "settings.toml").write_bytes(content)
    for action in (load_settings, lambda: save_settings(theme="sunlight")):
        with pytest.raises(SettingsError, match=rf"settings\.toml.*{cause}"):
            action()
    assert (home / "settings.toml").read_bytes() == content


def test_saving_keeps_the_rest_of_the_file(home):
    (home / "settings.toml").write_text("# Our institute's scale\ngrades = [10]\n")
    assert save_settings(scout='a "b"') == load_settings() == Settings(scout='a "b"', grades=(10,))
    assert "# Our institute's scale" in (home / "settings.toml").read_text()
    with pytest.raises(SettingsError, match="not saved"):
        save_settings(theme="pink")
